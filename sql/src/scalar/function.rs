//! A resolved operator or function, and the means to resolve one.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use rowtide::types::{Collation, Kind, Type, Value};

use super::typing::{is_opaque, varying};
use super::{Context, Conversion, ExprType};
use crate::{Error, Result};

/// The longest text or binary value that an expression may build.
const MAX_VALUE_BYTES: usize = 256 << 20;

type Body = dyn for<'a> Fn(Arguments<'_, 'a>) -> Result<Value<'a>> + Send + Sync;

/// An operator or a function, resolved for the types of its arguments.
#[derive(Clone)]
pub(crate) struct Function {
    result: ExprType,
    coercions: Box<[(usize, Conversion)]>,
    /// A NULL among so many leading arguments gives NULL without a call of the body.
    strict: usize,
    constant: bool,
    body: Arc<Body>,
}

impl Function {
    pub(crate) fn result(&self) -> ExprType {
        self.result
    }

    /// Whether equal arguments give equal results; not so for the clock and for random values.
    pub(crate) fn is_constant(&self) -> bool {
        self.constant
    }

    /// Applies the function. It may take values out of `values`.
    #[inline]
    pub(crate) fn call<'a>(
        &self,
        values: &mut [Value<'a>],
        context: &Context,
    ) -> Result<Value<'a>> {
        if values.iter().take(self.strict).any(Value::is_null) {
            return Ok(Value::Null);
        }
        for (position, conversion) in &self.coercions {
            let value = &mut values[*position];
            *value = conversion.apply(std::mem::take(value), context)?;
        }
        (self.body)(Arguments { values, context })
    }

    /// Hands the body the NULLs of the arguments from `position` on.
    pub(super) fn seeing_null_from(self, position: usize) -> Self {
        Self { strict: position, ..self }
    }

    /// Says more of the result than its signature could.
    pub(super) fn typed_as(self, result: ExprType) -> Self {
        Self { result, ..self }
    }

    pub(super) fn volatile(self) -> Self {
        Self { constant: false, ..self }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function -> {}", self.result.ty)
    }
}

/// A call that is being resolved. It collects the conversions that its arguments need.
pub(super) struct Signature<'s> {
    pub name: &'s str,
    /// The arguments' types, after the conversions so far.
    pub types: Vec<ExprType>,
    coercions: Vec<(usize, Conversion)>,
}

impl<'s> Signature<'s> {
    pub(super) fn new(name: &'s str, types: &[ExprType]) -> Self {
        Self { name, types: types.to_vec(), coercions: Vec::new() }
    }

    /// As [`new`](Self::new), for a function of `least` to `most` arguments.
    pub(super) fn counted(
        name: &'s str,
        types: &[ExprType],
        least: usize,
        most: usize,
    ) -> Result<Self> {
        match types.len() {
            given if (least..=most).contains(&given) => Ok(Self::new(name, types)),
            _ if least == most => {
                Err(Error::new(174, format!("{name} takes {least} argument(s).")))
            }
            _ => Err(Error::new(189, format!("{name} takes {least} to {most} arguments."))),
        }
    }

    pub(super) fn ty(&self, position: usize) -> Type {
        self.types[position].ty
    }

    /// Converts an argument to `to`, if the argument was given.
    pub(super) fn coerce(&mut self, position: usize, to: Type) -> Result<()> {
        let Some(from) = self.types.get_mut(position) else { return Ok(()) };
        let conversion = Conversion::implicit(*from, to)?;
        if !conversion.is_identity() {
            self.coercions.push((position, conversion));
        }
        if from.ty != to {
            *from = ExprType::derived(to, &[*from]);
        }
        Ok(())
    }

    /// Converts each of the arguments from `position` on that were given.
    pub(super) fn coerce_from(&mut self, position: usize, to: Type) -> Result<()> {
        (position..self.types.len()).try_for_each(|position| self.coerce(position, to))
    }

    /// Converts all the arguments to their common type.
    pub(super) fn coerce_branches(&mut self, common: ExprType) -> Result<()> {
        for (position, from) in self.types.iter_mut().enumerate() {
            self.coercions.push((position, Conversion::branch(*from, common)?));
            *from = common;
        }
        Ok(())
    }

    /// Converts an argument to text, unless it is text, and gives its type.
    pub(super) fn text(&mut self, position: usize) -> Result<Type> {
        let ty = self.ty(position);
        if is_opaque(ty) {
            return Err(self.invalid(position));
        }
        if ty.kind() != Kind::Text {
            self.coerce(position, varying(Type::VarCharMax, text_length(ty)))?;
        }
        Ok(self.ty(position))
    }

    /// Converts all the arguments to text, and gives the type of the first; national if any is.
    pub(super) fn texts(&mut self) -> Result<Type> {
        (0..self.types.len()).try_for_each(|position| self.text(position).map(drop))?;
        let national = self.types.iter().any(|argument| argument.ty.is_national());
        let family = if national { Type::Text } else { Type::VarCharMax };
        Ok(varying(family, self.ty(0).length_as(family)))
    }

    /// The collation under which the text arguments meet.
    pub(super) fn collation(&self) -> Collation {
        ExprType::derived(Type::Text, &self.types).collation
    }

    /// Lets an argument be of type `text` or `ntext`.
    pub(super) fn open_legacy_text(&mut self, position: usize) -> Result<()> {
        match self.ty(position) {
            ty @ (Type::LegacyText | Type::LegacyNText) => self.coerce(position, varying(ty, None)),
            _ => Ok(()),
        }
    }

    /// The type of a length of, or a position in, a text or binary argument.
    pub(super) fn position_type(&self, position: usize) -> Type {
        let unlimited = matches!(self.ty(position), Type::VarCharMax | Type::Text | Type::Bytes);
        if unlimited { Type::BigInt } else { Type::Int }
    }

    /// The error for an argument whose type the function does not take.
    pub(super) fn invalid(&self, position: usize) -> Error {
        let (name, ty) = (self.name, self.ty(position).name());
        Error::new(8116, format!("{name} does not take {ty} as its argument {}.", position + 1))
    }

    /// The function that computes a value of type `ty` by `body`.
    pub(super) fn returns(
        self,
        ty: Type,
        body: impl for<'a> Fn(Arguments<'_, 'a>) -> Result<Value<'a>> + Send + Sync + 'static,
    ) -> Result<Function> {
        Ok(Function {
            result: ExprType::derived(ty, &self.types),
            coercions: self.coercions.into(),
            strict: self.types.len(),
            constant: true,
            body: Arc::new(body),
        })
    }
}

/// Room for the text of any value of a type; `None` if there is no limit.
fn text_length(ty: Type) -> Option<usize> {
    match ty.kind() {
        Kind::Text | Kind::Binary => ty.length(),
        Kind::Bit | Kind::Int => Some(if ty == Type::BigInt { 24 } else { 12 }),
        _ => Some(41),
    }
}

/// The values of one call. Its signature has converted them, so each has the kind that is asked for.
pub(super) struct Arguments<'c, 'a> {
    pub values: &'c mut [Value<'a>],
    pub context: &'c Context,
}

impl<'a> Arguments<'_, 'a> {
    pub(super) fn take(&mut self, position: usize) -> Value<'a> {
        std::mem::take(&mut self.values[position])
    }

    pub(super) fn take_text(&mut self, position: usize) -> Cow<'a, str> {
        if let Value::Text(text) = self.take(position) { text } else { Cow::Borrowed("") }
    }

    pub(super) fn text(&self, position: usize) -> &str {
        self.values[position].as_text().unwrap_or_default()
    }

    #[inline]
    pub(super) fn int(&self, position: usize) -> i64 {
        match self.values[position] {
            Value::Int(number) => number,
            Value::Bit(bit) => bit.into(),
            _ => 0,
        }
    }

    /// An integer argument that may have been left out.
    pub(super) fn int_or(&self, position: usize, default: i64) -> i64 {
        self.values.get(position).and_then(Value::as_int).unwrap_or(default)
    }

    pub(super) fn float(&self, position: usize) -> f64 {
        self.values[position].to_f64().unwrap_or_default()
    }
}

/// Refuses to build a value of so many bytes.
pub(super) fn check_size(bytes: usize) -> Result<()> {
    if bytes <= MAX_VALUE_BYTES {
        return Ok(());
    }
    Err(Error::new(7119, format!("A value may grow to {} MiB at most.", MAX_VALUE_BYTES >> 20)))
}
