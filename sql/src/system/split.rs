//! `STRING_SPLIT`, the one table function that has no schema.

use rowtide::types::{Type, Value};

use super::result_column;
use crate::exec::{Lookup, Output, Request, ResultColumn, VirtualTable};
use crate::{Error, Result};

pub(super) struct StringSplit([ResultColumn; 1]);

impl StringSplit {
    pub(super) const NAME: &str = "STRING_SPLIT";

    pub(super) fn new() -> Self {
        Self([result_column("value", Type::Text)])
    }
}

impl VirtualTable for StringSplit {
    fn columns(&self) -> &[ResultColumn] {
        &self.0
    }

    fn parameters(&self) -> Option<&[Type]> {
        Some(&[Type::Text, Type::Text])
    }

    fn scan(&self, _: &Lookup<'_>, request: Request<'_>) -> Result<Output> {
        let text = |position| request.arguments.get(position).and_then(Value::as_text);
        let separator = text(1).and_then(|separator| separator.parse::<char>().ok());
        let separator = separator
            .ok_or_else(|| Error::new(214, "STRING_SPLIT takes one character as its separator."))?;
        let parts = text(0).into_iter().flat_map(|text| text.split(separator));
        Ok(Output::Rows(parts.map(|part| vec![part.to_owned().into()]).collect()))
    }
}
