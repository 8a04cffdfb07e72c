//! `FOR XML`: each row becomes text, and one group joins them in their order.

use rowtide::types::Type;

use super::query::Rows;
use super::value::{applied, types_of};
use super::{Binder, Scope, Typed};
use crate::Result;
use crate::plan::{Aggregation, Expr, Step};
use crate::scalar::{Aggregate, ExprType, XmlWriter};
use crate::syntax::ast::{ForXml, Query};

/// The heading by which clients know such a result.
const COLUMN: &str = "XML_F52E2B61-18A1-11d1-B105-00805F49916B";

impl Binder<'_> {
    pub(super) fn for_xml(&mut self, query: &Query, clause: &ForXml, scope: Scope) -> Result<Rows> {
        let first = self.program.slots;
        let Rows { mut node, items, .. } = self.query(query, &[], scope)?;
        let (names, values): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        let XmlWriter { row, whole } = XmlWriter::new(clause, &names, &types_of(&values))?;
        let arguments = vec![self.slot_for(&mut node, applied("FOR XML", row, values).expr, first)];

        let (function, result) = (Aggregate::concatenation()?, self.slot());
        let joined = Aggregation { function, arguments, distinct: None, extreme: None, result };
        node = node.then(Step::Group(Vec::new(), vec![joined]));
        // Without rows a subquery is NULL, but a client is sent no row at all.
        let is_plain_result = clause.ends_statement && !clause.typed;
        node =
            node.filtered(Vec::from_iter(is_plain_result.then(|| Expr::Slot(result).not_null())));

        let text = Typed::new(Expr::Slot(result), ExprType::of(Type::Text));
        let name = if is_plain_result { COLUMN } else { "" };
        let items = vec![(name.to_owned(), applied("FOR XML", whole, vec![text]))];
        Ok(Rows { node, items, stored: Vec::new() })
    }
}
