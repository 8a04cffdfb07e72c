//! Refusing a change of type that would leave some change unreadable.
//!
//! Changes keep the type that they were written in, and readers convert them. So every change that
//! can still be read must convert: those captured, those still in the log behind a stopped job,
//! and those of the altering transaction itself. A commit that slips in meanwhile conflicts with
//! the engine's own reading of the table.

use rowtide_engine::log::{Record, RowOperation};
use rowtide_engine::types::{RowLayout, SchemaVersion, Truncation, Type, ValueError, cast};
use rowtide_engine::{Column, Lsn, Stamp, Transaction};

use super::{Instance, convert_forward};
use crate::error::{Error, Result};
use crate::{Capture, View};

const LOG_RUN_BYTES: usize = 1 << 20;

struct Retyping<'a> {
    instance: &'a Instance,
    column: &'a Column,
    to: Type,
}

impl Capture {
    pub(super) fn check_changes_fit(
        &self,
        tx: &Transaction,
        instance: &Instance,
        column: &Column,
        to: Type,
    ) -> Result<()> {
        let retyping = Retyping { instance, column, to };
        if instance.created() != Stamp::PENDING {
            let view = self.view(instance.id())?;
            retyping.check_captured(&view)?;
            if view.is_stopped() {
                retyping.check_log(self, &view)?;
            }
        }
        let outcome = tx.visit_operations(|operation| {
            Ok(retyping.check_operation(Stamp::PENDING.lsn, &operation)?)
        });
        Ok(outcome?)
    }
}

impl Retyping<'_> {
    fn check_captured(&self, view: &View) -> Result<()> {
        let from = self.instance.start_lsn();
        view.blocks(from, Lsn::MAX)?.iter().try_for_each(|block| {
            self.check_fill(block.summary().version())?;
            let types = self.types_since(block.summary().version());
            block.visit_cells(self.column.id, from, |cell| self.check_cell(&types, cell))
        })
    }

    fn check_log(&self, capture: &Capture, view: &View) -> Result<()> {
        let log = capture.engine().log();
        let (mut reader, until, mut buffer) =
            (log.reader(view.lane.mark.position), log.durable().position, Vec::new());
        while let Some(run) = reader.next_run(until, LOG_RUN_BYTES, buffer)? {
            for record in run.records() {
                if let Record::Rows(fragment) = record? {
                    fragment.operations().try_for_each(|operation| {
                        self.check_operation(fragment.commit(), &operation?)
                    })?;
                }
            }
            buffer = run.into_buffer();
        }
        Ok(())
    }

    fn check_operation(&self, commit: Lsn, operation: &RowOperation<'_>) -> Result<()> {
        let table = self.instance.table();
        if operation.table != table.id() || !self.instance.takes(commit, operation.command_id) {
            return Ok(());
        }
        for row in [operation.before, operation.after].into_iter().filter(|row| !row.is_empty()) {
            let version = RowLayout::version_of(row).map_err(|error| self.refusal(error))?;
            self.check_fill(version)?;
            if let Some(schema) = table.schema_at(version)
                && let Some(position) = schema.position(self.column.id)
                && let Some(cell) =
                    schema.layout().view(row).map_err(|error| self.refusal(error))?.cell(position)
            {
                self.check_cell(&self.types_since(version), cell)?;
            }
        }
        Ok(())
    }

    /// The types that the column has had from `version` on, and then the new one.
    fn types_since(&self, version: SchemaVersion) -> Vec<Type> {
        [self.instance.types_since(self.column.id, version), vec![self.to]].concat()
    }

    fn check_cell(&self, types: &[Type], cell: &[u8]) -> Result<()> {
        convert_forward(cell, types).map(drop).map_err(|error| self.refusal(error))
    }

    /// Changes from before the column was added show what it was filled with.
    fn check_fill(&self, version: SchemaVersion) -> Result<()> {
        let schema = self.instance.table().schema_at(version);
        if schema.is_some_and(|schema| schema.position(self.column.id).is_none()) {
            let fill = self.instance.value_if_missing(self.column.id, version);
            let converted =
                fill.and_then(|fill| cast(fill, self.column.ty, self.to, Truncation::Refuse));
            converted.map_err(|error| self.refusal(error))?;
        }
        Ok(())
    }

    fn refusal(&self, source: ValueError) -> Error {
        let (instance, column) = (self.instance.name().to_owned(), self.column.name.clone());
        Error::ChangesWouldNotFit { instance, column, to: self.to, source: Box::new(source) }
    }
}
