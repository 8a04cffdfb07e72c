//! A response: a session's events as a stream of tokens.
//!
//! Every statement ends with a DONE token, which says whether more follows. So the latest one is
//! held back until that is known.

use std::io::{self, Write};

use rowtide::arrow_array::RecordBatch;
use rowtide::types::arrow::ColumnReader;
use rowtide::types::{Collation, Value};
use rowtide_sql::{Argument, Command, Error, Event, ResultColumn, Sink, TransactionChange};

use super::fields::{put, put_counted_text, put_name, put_sized};
use super::login::{Login, PRODUCT_VERSION};
use super::packet::{MessageKind, Outbox};
use super::type_code::IGNORING_CASE;
use super::value::Form;

const RETURN_STATUS: u8 = 0x79;
const COLUMNS: u8 = 0x81;
const ERROR: u8 = 0xAA;
const INFO: u8 = 0xAB;
const RETURN_VALUE: u8 = 0xAC;
const LOGIN_ACK: u8 = 0xAD;
const ROW: u8 = 0xD1;
const ENVIRONMENT: u8 = 0xE3;
const DONE: u8 = 0xFD;
const DONE_PROCEDURE: u8 = 0xFE;
const DONE_IN_PROCEDURE: u8 = 0xFF;

const MORE: u16 = 0x01;
const FAILED: u16 = 0x02;
const COUNTED: u16 = 0x10;
const ATTENTION: u16 = 0x20;

const EXECUTE: u16 = 0xE0;
/// The number of the error with which a cancelled batch ends. The client asked for it, and is not told.
const CANCELLED: u32 = 3617;
/// From this severity on, an error ends its connection.
const FATAL_SEVERITY: u8 = 20;
/// A message and its other fields must fit a token's two bytes of length.
const MAX_MESSAGE_UNITS: usize = 16_000;

#[derive(Clone, Copy)]
enum Setting {
    Database = 1,
    Language = 2,
    PacketSize = 4,
    Collation = 7,
    Began = 8,
    Committed = 9,
    RolledBack = 10,
    Reset = 18,
}

#[derive(Clone, Copy)]
struct Done {
    token: u8,
    status: u16,
    command: u16,
    rows: u64,
}

impl Done {
    fn plain(token: u8, status: u16) -> Self {
        Self { token, status, command: if token == DONE_PROCEDURE { EXECUTE } else { 0 }, rows: 0 }
    }
}

/// What is known of a call under way.
#[derive(Default)]
struct Outcome {
    /// Its return code, once it has run to its end. It may do so past a statement that failed.
    returned: Option<i32>,
    has_failed: bool,
}

pub(crate) struct Response<'a> {
    outbox: &'a mut Outbox,
    stream: &'a mut dyn Write,
    /// The descriptor of the connection's latest transaction.
    transaction: &'a mut u64,
    held: Option<Done>,
    call: Option<Outcome>,
    is_fatal: bool,
    forms: Vec<Form>,
    /// Once a write has failed, perhaps within a token, nothing more may be sent.
    broken: Option<io::ErrorKind>,
}

impl<'a> Response<'a> {
    pub(crate) fn new(
        outbox: &'a mut Outbox,
        stream: &'a mut dyn Write,
        transaction: &'a mut u64,
    ) -> Self {
        Self {
            outbox,
            stream,
            transaction,
            held: None,
            call: None,
            is_fatal: false,
            forms: Vec::new(),
            broken: None,
        }
    }

    /// The whole answer to a login that succeeded.
    pub(crate) fn welcome(mut self, login: &Login, database: &str) -> io::Result<()> {
        self.set_text(Setting::Database, database, "master");
        self.set_bytes(Setting::Collation, &IGNORING_CASE, &[]);
        self.set_text(Setting::Language, "us_english", "");
        put_sized(self.token(LOGIN_ACK), 2, |out| {
            out.push(1);
            out.extend(login.tds_version.to_be_bytes());
            put_name(out, "Microsoft SQL Server");
            out.extend(PRODUCT_VERSION);
        });
        self.set_text(
            Setting::PacketSize,
            &login.packet_bytes.to_string(),
            &self.outbox.packet_bytes.to_string(),
        );
        self.finish()
    }

    /// The whole answer to something that cannot be done.
    pub(crate) fn refuse(mut self, error: &Error) -> io::Result<()> {
        self.error(error);
        self.finish()
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.check()?;
        let last = self
            .held
            .take_if(|done| done.token != DONE_IN_PROCEDURE)
            .unwrap_or(Done::plain(DONE, 0));
        self.put_done(last);
        self.outbox.finish(MessageKind::Response, self.stream)
    }

    pub(crate) fn error(&mut self, error: &Error) {
        if error.number() != CANCELLED {
            self.message(ERROR, error);
        }
        self.is_fatal |= error.severity() >= FATAL_SEVERITY;
        if let Some(call) = &mut self.call {
            call.has_failed = true;
        }
        self.fail_quietly();
    }

    /// Whether it has an error after which the connection must end.
    pub(crate) fn is_fatal(&self) -> bool {
        self.is_fatal
    }

    pub(crate) fn fail_quietly(&mut self) {
        self.hold(Done::plain(if self.call.is_some() { DONE_IN_PROCEDURE } else { DONE }, FAILED));
    }

    pub(crate) fn acknowledge_attention(&mut self) {
        self.hold(Done::plain(DONE, ATTENTION));
    }

    pub(crate) fn reset(&mut self, was_in_transaction: bool, from: &str, to: &str) {
        if was_in_transaction {
            self.transaction_changed(TransactionChange::RolledBack);
        }
        self.set_bytes(Setting::Reset, &[], &[]);
        if from != to {
            self.set_text(Setting::Database, to, from);
        }
    }

    pub(crate) fn begin_call(&mut self) {
        self.call = Some(Outcome::default());
    }

    /// Ends a call with its return code and outputs, or with neither if it was cut short.
    pub(crate) fn end_call(&mut self, arguments: &[Argument]) -> io::Result<()> {
        let Outcome { returned, has_failed } = self.call.take().unwrap_or_default();
        self.check()?;
        let Some(status) = returned else {
            self.held.take_if(|done| done.status & FAILED != 0);
            self.hold(Done::plain(DONE_PROCEDURE, FAILED));
            return Ok(());
        };
        self.token(RETURN_STATUS).extend(status.to_le_bytes());
        for (position, argument) in
            arguments.iter().enumerate().filter(|(_, argument)| argument.output)
        {
            let (form, out) = (Form::of(argument.ty), self.token(RETURN_VALUE));
            put(out, position as u64, 2);
            put_name(out, argument.name.as_deref().unwrap_or_default());
            out.push(1);
            form.put_description(true, Collation::CaseInsensitive, out);
            form.put_value(argument.value.as_ref().unwrap_or(&Value::Null), out)?;
        }
        self.hold(Done::plain(DONE_PROCEDURE, if has_failed { FAILED } else { 0 }));
        self.outbox.relieve(self.stream)
    }

    fn check(&self) -> io::Result<()> {
        self.broken.map_or(Ok(()), |kind| Err(kind.into()))
    }

    /// Starts a token, and gives the buffer for the rest of it.
    fn token(&mut self, token: u8) -> &mut Vec<u8> {
        self.release();
        self.outbox.payload.push(token);
        &mut self.outbox.payload
    }

    fn hold(&mut self, done: Done) {
        self.release();
        self.held = Some(done);
    }

    fn release(&mut self) {
        if let Some(done) = self.held.take() {
            self.put_done(Done { status: done.status | MORE, ..done });
        }
    }

    fn put_done(&mut self, Done { token, status, command, rows }: Done) {
        let out = self.token(token);
        put(out, status.into(), 2);
        put(out, command.into(), 2);
        put(out, rows, 8);
    }

    fn message(&mut self, token: u8, message: &Error) {
        put_sized(self.token(token), 2, |out| {
            put(out, message.number().into(), 4);
            out.extend([message.state(), message.severity()]);
            put_counted_text(out, 2, MAX_MESSAGE_UNITS, message.text());
            put_name(out, "rowtide");
            put_name(out, message.procedure().unwrap_or_default());
            put(out, message.line().unwrap_or(1).into(), 4);
        });
    }

    fn set_text(&mut self, setting: Setting, new: &str, old: &str) {
        put_sized(self.token(ENVIRONMENT), 2, |out| {
            out.push(setting as u8);
            [new, old].into_iter().for_each(|text| put_name(out, text));
        });
    }

    fn set_bytes(&mut self, setting: Setting, new: &[u8], old: &[u8]) {
        put_sized(self.token(ENVIRONMENT), 2, |out| {
            out.push(setting as u8);
            [new, old]
                .into_iter()
                .for_each(|bytes| _ = put_sized(out, 1, |out| out.extend_from_slice(bytes)));
        });
    }

    fn transaction_changed(&mut self, change: TransactionChange) {
        *self.transaction += u64::from(change == TransactionChange::Began);
        let descriptor = self.transaction.to_le_bytes();
        match change {
            TransactionChange::Began => self.set_bytes(Setting::Began, &descriptor, &[]),
            TransactionChange::Committed => self.set_bytes(Setting::Committed, &[], &descriptor),
            TransactionChange::RolledBack => self.set_bytes(Setting::RolledBack, &[], &descriptor),
        }
    }

    fn columns(&mut self, columns: &[ResultColumn]) {
        let forms: Vec<_> = columns.iter().map(|column| Form::of(column.ty)).collect();
        let out = self.token(COLUMNS);
        put(out, columns.len() as u64, 2);
        for (column, form) in columns.iter().zip(&forms) {
            form.put_description(column.nullable, column.collation, out);
            put_name(out, &column.name);
        }
        self.forms = forms;
    }

    fn rows(&mut self, batch: &RecordBatch) -> io::Result<()> {
        let readers = batch.columns().iter().map(|column| ColumnReader::new(column));
        let readers = readers.collect::<Result<Vec<_>, _>>().map_err(io::Error::other)?;
        for row in 0..batch.num_rows() {
            self.row(readers.iter().map(|reader| reader.value(row).map_err(io::Error::other)))?;
        }
        Ok(())
    }

    #[inline]
    fn row<'v>(&mut self, values: impl Iterator<Item = io::Result<Value<'v>>>) -> io::Result<()> {
        let out = &mut self.outbox.payload;
        out.push(ROW);
        for (value, form) in values.zip(&self.forms) {
            form.put_value(&value?, out)?;
        }
        self.outbox.relieve(self.stream)
    }

    fn put_event(&mut self, event: Event<'_>) -> io::Result<()> {
        match event {
            Event::Columns(columns, _) => self.columns(columns),
            Event::Rows(batch) => self.rows(&batch)?,
            Event::Row(values) => self.row(values.iter().map(|value| Ok(value.borrowed())))?,
            Event::Done(done) => self.hold(Done {
                token: if self.call.is_some() || done.nested { DONE_IN_PROCEDURE } else { DONE },
                status: if done.report { COUNTED } else { 0 },
                command: match done.command {
                    Command::Select => 0xC1,
                    Command::Insert => 0xC3,
                    Command::Delete => 0xC4,
                    Command::Update => 0xC5,
                    Command::Merge => 0x117,
                },
                rows: done.rows,
            }),
            // A script reports its progress this way, so it must not wait for the batch's end.
            Event::Message(message) => {
                self.message(INFO, message);
                self.outbox.hurry(self.stream)?;
            }
            Event::Error(error) => self.error(error),
            Event::Database { from, to } => self.set_text(Setting::Database, to, from),
            Event::Transaction(change) => self.transaction_changed(change),
            Event::Returned(status) if let Some(call) = &mut self.call => {
                call.returned = Some(status)
            }
            Event::Returned(status) => {
                self.token(RETURN_STATUS).extend(status.to_le_bytes());
                self.hold(Done::plain(DONE_PROCEDURE, 0));
            }
        }
        self.outbox.relieve(self.stream)
    }
}

impl Sink for Response<'_> {
    fn send(&mut self, event: Event<'_>) -> io::Result<()> {
        self.check()?;
        self.put_event(event).inspect_err(|error| self.broken = Some(error.kind()))
    }

    fn takes_values(&self) -> bool {
        true
    }
}
