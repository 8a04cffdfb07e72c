//! Errors as T-SQL sees them: SQL Server's number, severity and state, with text of our own.
//!
//! Scripts branch on the number and rely on how much an error ends, so both follow SQL Server. The
//! number alone decides the usual severity and reach; see [`Error::new`].

mod store;

use std::fmt;

pub(crate) use store::{AGENT_REFUSED, SCAN_FAILED, bad_range, setting_number, value_error_number};

/// The result of anything that can raise a T-SQL error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How much an error ends when no `CATCH` block takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ends {
    /// The statement is undone and the next one runs.
    Statement,
    /// The procedure, dynamic batch or batch that holds the statement ends, and its caller goes on.
    /// These are SQL Server's compile errors, which only a caller's `TRY` can catch.
    Scope,
    /// The whole batch ends. An open transaction stays open.
    Batch,
    /// The whole batch ends and an open transaction is rolled back, or, under `TRY`, doomed.
    Transaction,
}

/// A T-SQL error. It prints as `Msg 208, Level 16, State 1, Line 4` and then its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

/// Boxed, so that a `Result` of a value is no larger than the value.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    number: u32,
    severity: u8,
    state: u8,
    line: Option<u32>,
    procedure: Option<String>,
    text: String,
    ends: Ends,
}

impl Error {
    /// The number of every refusal of something that SQL Server has and Rowtide lacks.
    pub const UNSUPPORTED: u32 = 40517;

    /// An error in state 1, with the severity and reach that SQL Server gives to `number`.
    #[cold]
    pub fn new(number: u32, text: impl Into<String>) -> Self {
        let (severity, ends) = (usual_severity(number), usual_reach(number));
        let text = text.into();
        Self(Box::new(Details {
            number,
            severity,
            state: 1,
            line: None,
            procedure: None,
            text,
            ends,
        }))
    }

    /// Refuses a feature by name: `unsupported("CREATE TRIGGER")`.
    #[cold]
    pub fn unsupported(feature: impl fmt::Display) -> Self {
        Self::new(Self::UNSUPPORTED, format!("Rowtide does not support {feature}."))
    }

    /// Replaces the severity.
    #[must_use]
    pub fn with_severity(mut self, severity: u8) -> Self {
        self.0.severity = severity;
        self
    }

    /// Replaces the state.
    #[must_use]
    pub fn with_state(mut self, state: u8) -> Self {
        self.0.state = state;
        self
    }

    /// Replaces how much the error ends.
    #[must_use]
    pub fn ending(mut self, ends: Ends) -> Self {
        self.0.ends = ends;
        self
    }

    /// Sets the line, unless a place nearer the cause has set it already.
    #[must_use]
    pub fn at_line(mut self, line: u32) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    /// Sets the procedure, unless one nearer the cause has set it already.
    #[must_use]
    pub fn in_procedure(mut self, name: &str) -> Self {
        self.0.procedure.get_or_insert_with(|| name.to_owned());
        self
    }

    /// What `ERROR_NUMBER()` returns.
    pub fn number(&self) -> u32 {
        self.0.number
    }

    /// What `ERROR_SEVERITY()` returns.
    pub fn severity(&self) -> u8 {
        self.0.severity
    }

    /// What `ERROR_STATE()` returns.
    pub fn state(&self) -> u8 {
        self.0.state
    }

    /// The line within the batch or procedure, from 1.
    pub fn line(&self) -> Option<u32> {
        self.0.line
    }

    /// The procedure or function in which the error arose.
    pub fn procedure(&self) -> Option<&str> {
        self.0.procedure.as_deref()
    }

    /// What `ERROR_MESSAGE()` returns.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// How much the error ends.
    pub fn ends(&self) -> Ends {
        self.0.ends
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Msg {}, Level {}, State {}", self.number(), self.severity(), self.state())?;
        if let Some(procedure) = self.procedure() {
            write!(f, ", Procedure {procedure}")?;
        }
        if let Some(line) = self.line() {
            write!(f, ", Line {line}")?;
        }
        write!(f, "\n{}", self.text())
    }
}

impl std::error::Error for Error {}

fn usual_severity(number: u32) -> u8 {
    match number {
        3701 => 11,
        1011 | 1013 => 16,
        229 | 230 | 262 | 916 | 2601 | 2627 | 18456 => 14,
        101..=199 | 319 | 1002..=1087 | 4108 | 4112 | 4145 | 10713 | 10753 => 15,
        823 | 824 => 24,
        6005 | 9001 => 21,
        _ => 16,
    }
}

fn usual_reach(number: u32) -> Ends {
    match number {
        // Syntax, names and types: SQL Server finds these while it compiles a statement.
        101..=199 | 205..=209 | 213 | 243 | 257 | 263 | 264 | 271..=273 | 305 | 306 | 402 => {
            Ends::Scope
        }
        529 | 1002..=1087 | 4104 | 4108 | 4112 | 4121 | 4145 | 8116..=8118 | 8120 | 8127 => {
            Ends::Scope
        }
        6810 | 6850..=6852 | 6864 => Ends::Scope,
        215 | 216 | 239 | 240 | 246 | 252 | 253 | 258 | 259 | 339 | 408 | 460..=467 => Ends::Scope,
        4109 | 4114 | 4127 | 4151 | 4194 | 4403..=4406 | 5308 | 5324 | 8101 | 8121 => Ends::Scope,
        8154 | 8623 | 8711 | 10705 | 10714 | 10738 | 10741 | 10752..=10759 => Ends::Scope,
        8102 | 8133 | 8155..=8159 | Error::UNSUPPORTED => Ends::Scope,
        // Text that does not convert, too deep a nesting, write conflicts and a failing disk.
        217 | 235 | 241 | 244 | 245 | 248 | 295 | 530 | 8114 | 8169 | 8672 => Ends::Transaction,
        823 | 824 | 3960 | 6005 | 9001 | 9400..=9465 => Ends::Transaction,
        _ => Ends::Statement,
    }
}
