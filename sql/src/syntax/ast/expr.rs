//! Values and conditions. Parentheses leave no node.

use rowtide::types::Type;

use super::{DataType, ObjectName, OrderItem, Query, Variable};

/// A value or a condition.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A constant.
    Literal(Literal),
    /// In a [`Form`](super::Form), the place of a literal: its number there, and its type.
    Lifted(usize, Type),
    /// A column.
    Column(Box<ColumnRef>),
    /// `@name`, a scalar variable.
    Variable(Variable),
    /// `@@NAME`, held in upper case without the `@@`.
    Global(String),
    /// `DEFAULT`: only as a whole item of `VALUES` or `SET`, or a whole argument of a function.
    Default,
    /// The first argument of `DATEADD`, `DATEDIFF`, `DATEPART` and their kin, in lower case.
    DatePart(String),
    /// `$action` in the `OUTPUT` of a `MERGE`.
    MergeAction,
    /// `-x`, `+x` or `~x`.
    Unary(UnaryOp, Box<Expr>),
    /// Operators of one precedence, applied from left to right.
    Chain(Box<Expr>, Vec<(BinaryOp, Expr)>),
    /// `CASE`; also `IIF`.
    Case(Box<Case>),
    /// `CAST`, `CONVERT`, `PARSE` and their `TRY_` forms.
    Cast(Box<Cast>),
    /// A call of any other function. `CURRENT_TIMESTAMP`, `USER` and their kin are calls
    /// without arguments, and `TRIM(characters FROM text)` is `TRIM(text, characters)`.
    Function(Box<FunctionCall>),
    /// `x COLLATE name`.
    Collate(Box<Expr>, String),
    /// `x AT TIME ZONE zone`.
    AtTimeZone(Box<Expr>, Box<Expr>),
    /// A query that gives one value.
    Subquery(Box<Query>),

    /// Two or more conditions that must all hold.
    And(Vec<Expr>),
    /// Two or more conditions of which one must hold.
    Or(Vec<Expr>),
    /// `NOT`; also wraps `NOT IN`, `NOT LIKE`, `NOT BETWEEN` and `IS NOT NULL`.
    Not(Box<Expr>),
    /// A comparison.
    Compare(Box<Expr>, CompareOp, Box<Expr>),
    /// `x IS NULL`.
    IsNull(Box<Expr>),
    /// `x IS DISTINCT FROM y`.
    IsDistinct(Box<Expr>, Box<Expr>),
    /// `value BETWEEN low AND high`.
    Between(Box<Between>),
    /// `value LIKE pattern`.
    Like(Box<Like>),
    /// `x IN (a, b, ..)`.
    InList(Box<Expr>, Vec<Expr>),
    /// `x op ANY (query)` or `x op ALL (query)`; `x IN (query)` is `x = ANY (query)`.
    Quantified(Box<Quantified>),
    /// `EXISTS (query)`.
    Exists(Box<Query>),
}

impl Expr {
    /// Whether this is true, false or unknown, as opposed to a value.
    pub fn is_condition(&self) -> bool {
        matches!(
            self,
            Self::And(_)
                | Self::Or(_)
                | Self::Not(_)
                | Self::Compare(..)
                | Self::IsNull(_)
                | Self::IsDistinct(..)
                | Self::Between(_)
                | Self::Like(_)
                | Self::InList(..)
                | Self::Quantified(_)
                | Self::Exists(_)
        )
    }
}

/// A constant. Numbers keep their digits, which decide their type; a sign is a [`UnaryOp`].
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// `NULL`.
    Null,
    /// Digits alone.
    Integer(String),
    /// Digits with a point: `1.5`, `.5`, `1.`.
    Decimal(String),
    /// Digits with an exponent.
    Float(String),
    /// `$1.5`, held without the `$`.
    Money(String),
    /// `'text'`.
    String(String),
    /// `N'text'`.
    NString(String),
    /// `0x1F`.
    Binary(Vec<u8>),
}

/// A column, perhaps qualified by a table or an alias.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnRef {
    /// Everything before the last dot.
    pub table: Option<ObjectName>,
    /// The column's name.
    pub name: String,
}

/// An operator on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `+`
    Plus,
    /// `-`
    Minus,
    /// `~`
    BitNot,
}

/// An operator on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// `+`, which also concatenates.
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `%`
    Modulo,
    /// `&`
    BitAnd,
    /// `|`
    BitOr,
    /// `^`
    BitXor,
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    /// `=`
    Eq,
    /// `<>` or `!=`
    NotEq,
    /// `<`
    Lt,
    /// `<=` or `!>`
    LtEq,
    /// `>`
    Gt,
    /// `>=` or `!<`
    GtEq,
}

/// `CASE [operand] WHEN .. THEN .. [ELSE ..] END`.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// With an operand each `WHEN` is a value; without, a condition.
    pub operand: Option<Expr>,
    /// Each `WHEN` with its `THEN`.
    pub branches: Vec<(Expr, Expr)>,
    /// The `ELSE`.
    pub otherwise: Option<Expr>,
}

/// An explicit conversion.
#[derive(Clone, Debug, PartialEq)]
pub struct Cast {
    /// Which function was called.
    pub kind: CastKind,
    /// What is converted.
    pub value: Expr,
    /// The type wanted.
    pub to: DataType,
    /// `CONVERT`'s style, or `PARSE`'s culture.
    pub style: Option<Expr>,
}

/// The conversion functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastKind {
    /// `CAST` or `CONVERT`.
    Convert,
    /// `TRY_CAST` or `TRY_CONVERT`.
    TryConvert,
    /// `PARSE`.
    Parse,
    /// `TRY_PARSE`.
    TryParse,
}

/// A call of a scalar, aggregate or window function.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionCall {
    /// The function.
    pub name: ObjectName,
    /// Its arguments; none for `COUNT(*)`.
    pub arguments: Vec<Expr>,
    /// What stood before or instead of them.
    pub modifier: CallModifier,
    /// `WITHIN GROUP (ORDER BY ..)`.
    pub within_group: Vec<OrderItem>,
    /// `OVER (..)`.
    pub over: Option<Window>,
}

/// What opens an argument list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallModifier {
    /// Nothing, or `ALL`.
    None,
    /// `DISTINCT`.
    Distinct,
    /// `*`.
    Star,
}

/// The inside of `OVER (..)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// `PARTITION BY`.
    pub partition_by: Vec<Expr>,
    /// `ORDER BY`.
    pub order_by: Vec<OrderItem>,
    /// `ROWS` or `RANGE`.
    pub frame: Option<WindowFrame>,
}

/// The rows of its partition that a window function sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowFrame {
    /// What the bounds count.
    pub unit: FrameUnit,
    /// The first row.
    pub start: FrameBound,
    /// The last row.
    pub end: FrameBound,
}

/// What a frame's bounds count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameUnit {
    /// `ROWS`.
    Rows,
    /// `RANGE`: the current row includes its peers.
    Range,
}

/// One end of a window frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameBound {
    /// `UNBOUNDED PRECEDING`.
    UnboundedPreceding,
    /// `n PRECEDING`.
    Preceding(u32),
    /// `CURRENT ROW`.
    CurrentRow,
    /// `n FOLLOWING`.
    Following(u32),
    /// `UNBOUNDED FOLLOWING`.
    UnboundedFollowing,
}

/// `value BETWEEN low AND high`.
#[derive(Clone, Debug, PartialEq)]
pub struct Between {
    /// What is tested.
    pub value: Expr,
    /// The lowest value that passes.
    pub low: Expr,
    /// The highest value that passes.
    pub high: Expr,
}

/// `value LIKE pattern [ESCAPE escape]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Like {
    /// What is tested.
    pub value: Expr,
    /// The pattern.
    pub pattern: Expr,
    /// The escape character.
    pub escape: Option<Expr>,
}

/// A comparison with every row of a query.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantified {
    /// The left side.
    pub value: Expr,
    /// The comparison.
    pub op: CompareOp,
    /// For how many rows it must hold.
    pub quantifier: Quantifier,
    /// The right side.
    pub query: Query,
}

/// For how many rows a comparison must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// `ANY` or `SOME`.
    Any,
    /// `ALL`.
    All,
}

/// What the `value` method of `xml` can select. A call of it arrives as a cast of a function's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum XmlPath {
    /// `.`: all the text, without the tags.
    Whole,
    /// `text()[1]`: the first text that is in no element.
    FirstText,
}

impl XmlPath {
    /// The name of that function.
    pub const fn function(self) -> &'static str {
        match self {
            Self::Whole => "VALUE(.)",
            Self::FirstText => "VALUE(TEXT())",
        }
    }
}
