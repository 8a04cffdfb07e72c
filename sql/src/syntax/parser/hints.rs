//! Hints about locks, plans and storage.
//!
//! A hint is dropped only if it is known not to change a result; any other is refused by name.

use super::Parser;
use crate::Result;
use crate::syntax::ast::With;
use crate::syntax::lexer::Kind;

/// Table hints that keep what was read from changing until the transaction ends.
const HOLDING: [&str; 6] =
    ["HOLDLOCK", "REPEATABLEREAD", "SERIALIZABLE", "TABLOCKX", "UPDLOCK", "XLOCK"];

/// Readers take no locks and wait for none, so hints about either mean nothing.
#[rustfmt::skip]
const IDLE_TABLE_HINTS: [&str; 13] = [
    "FORCESCAN", "FORCESEEK", "INDEX", "NOEXPAND", "NOLOCK", "NOWAIT", "PAGLOCK", "READCOMMITTED",
    "READCOMMITTEDLOCK", "READPAST", "READUNCOMMITTED", "ROWLOCK",  "TABLOCK",
];

/// The query hints that only steer an optimizer. A value or a list may follow.
#[rustfmt::skip]
const PLAN_HINTS: [&str; 27] = [
    "CONCAT UNION", "EXPAND VIEWS", "FAST", "FORCE ORDER", "HASH GROUP", "HASH JOIN", "HASH UNION", "KEEP PLAN",
    "KEEPFIXED PLAN", "LABEL", "LOOP JOIN", "MAXDOP", "MAX_GRANT_PERCENT", "MERGE JOIN", "MERGE UNION",
    "MIN_GRANT_PERCENT", "NO_PERFORMANCE_SPOOL", "OPTIMIZE FOR UNKNOWN", "OPTIMIZE FOR", "ORDER GROUP",
    "PARAMETERIZATION FORCED", "PARAMETERIZATION SIMPLE", "QUERYTRACEON", "RECOMPILE", "ROBUST PLAN", "USE HINT",
    "USE PLAN",
];

#[rustfmt::skip]
const STORAGE_OPTIONS: [&str; 16] = [
    "ALLOW_PAGE_LOCKS", "ALLOW_ROW_LOCKS", "DATA_COMPRESSION", "FILLFACTOR", "LOB_COMPACTION",
    "LOCK_ESCALATION", "MAXDOP", "MAX_DURATION", "ONLINE", "OPTIMIZE_FOR_SEQUENTIAL_KEY", "PAD_INDEX",
    "RESUMABLE", "SORT_IN_TEMPDB", "STATISTICS_INCREMENTAL", "STATISTICS_NORECOMPUTE", "XML_COMPRESSION",
];

/// Options that would change results if they were on.
const OFF_ONLY: [&str; 4] = ["IGNORE_DUP_KEY", "LEDGER", "MEMORY_OPTIMIZED", "SYSTEM_VERSIONING"];

impl Parser<'_> {
    /// Whether `(NOLOCK)` or the like comes next, in the old form without `WITH`.
    pub(super) fn at_bare_table_hints(&self) -> bool {
        let hint = self.ahead(1);
        self.at("(")
            && (hint.is_any(&HOLDING) || hint.is_any(&IDLE_TABLE_HINTS))
            && self.ahead(2).is_any(&[")", ","])
    }

    /// `[WITH (hints)]`; tells whether one of them holds what is read.
    pub(super) fn table_hints(&mut self) -> Result<bool> {
        if self.at("WITH (") {
            self.advance();
        } else if !self.at_bare_table_hints() {
            return Ok(false);
        }
        self.expect("(")?;
        let mut holds = false;
        loop {
            if self.eat_any(&HOLDING) {
                holds = true;
            } else if self.eat_any(&IDLE_TABLE_HINTS) {
                self.skip_option_value()?;
            } else {
                return self.unknown_option("the table hint");
            }
            if self.eat(")") {
                return Ok(holds);
            }
            self.eat(",");
        }
    }

    /// `[OPTION (hints)]`; gives its `MAXRECURSION`.
    pub(super) fn query_hints(&mut self) -> Result<u16> {
        let hint = |parser: &mut Self| {
            if parser.eat("MAXRECURSION") {
                return parser.integer().map(Some);
            }
            if !parser.eat_any(&PLAN_HINTS) {
                return parser.unknown_option("the query hint");
            }
            parser.eat("=");
            parser.literal();
            parser.skip_group().map(|()| None)
        };
        let hints = self.after("OPTION", |parser| parser.tuple(hint))?;
        Ok(hints.into_iter().flatten().flatten().last().unwrap_or(With::DEFAULT_MAX_RECURSION))
    }

    /// `[WITH (options)]` and `[ON filegroup]` after a table or a key.
    pub(super) fn storage_hints(&mut self) -> Result<()> {
        let start = self.peek();
        if self.index_options()? {
            return Err(self.error_at(
                start,
                155,
                "DROP_EXISTING is an option only of CREATE INDEX",
            ));
        }
        Ok(())
    }

    /// As [`storage_hints`](Self::storage_hints), after an index; tells whether `DROP_EXISTING` is on.
    pub(super) fn index_options(&mut self) -> Result<bool> {
        let mut drop_existing = false;
        loop {
            if self.at("WITH (") {
                self.advance();
                drop_existing |= self.tuple(Self::storage_option)?.contains(&true);
            } else if self.at("WITH") && self.at_storage_option(1) {
                // The old form has no parentheses, so a comma may instead lead to the next column.
                self.advance();
                drop_existing |= self.storage_option()?;
                while self.at(",") && self.at_storage_option(1) {
                    self.advance();
                    drop_existing |= self.storage_option()?;
                }
            } else if self.eat_any(&["ON", "TEXTIMAGE_ON"]) {
                if !self.eat("PRIMARY") {
                    self.name_or_string()?;
                }
                if self.at("(") && !self.at_parenthesised_query() {
                    return Err(self.unsupported("partition schemes; put the object ON [PRIMARY]"));
                }
            } else {
                return Ok(drop_existing);
            }
        }
    }

    fn at_storage_option(&self, distance: usize) -> bool {
        self.ahead(distance).is_any(&[
            "FILLFACTOR",
            "PAD_INDEX",
            "DROP_EXISTING",
            "IGNORE_DUP_KEY",
            "SORT_IN_TEMPDB",
        ])
    }

    pub(super) fn storage_option(&mut self) -> Result<bool> {
        if self.eat("DROP_EXISTING") {
            return Ok(self.after("=", Self::on_or_off)?.unwrap_or(true));
        }
        let is_off = self.ahead(1).is("=") && self.ahead(2).is("OFF");
        if !(self.eat_any(&STORAGE_OPTIONS) || is_off && self.eat_any(&OFF_ONLY)) {
            return self.unknown_option("the option");
        }
        self.skip_option_value()?;
        Ok(false)
    }

    /// `[= value [unit]] [(..)]`
    pub(super) fn skip_option_value(&mut self) -> Result<()> {
        if self.eat("=") && !self.at("(") && self.advance().kind == Kind::Integer {
            self.eat_any(&["KB", "MB", "GB", "TB", "%", "MINUTES", "SECONDS"]);
        }
        self.skip_group()
    }

    pub(super) fn unknown_option<T>(&self, what: &str) -> Result<T> {
        let token = self.peek();
        Err(if token.is_word() {
            self.unsupported(format!("{what} {}", token.upper()))
        } else {
            self.expected("an option")
        })
    }
}
