//! What consumers hold back. Every way of losing changes asks here first: scheduled or manual
//! cleanup, disabling an instance, and dropping its table.

use rowtide_engine::env::Lock;
use rowtide_engine::{Lsn, ObjectId, Transaction};

use super::{Files, Part, Record};
use crate::error::{Error, Result};
use crate::{Capture, Instance, View};

/// The consumers that have not expired. No new one appears until the transaction ends.
pub(crate) struct Holds<'a> {
    capture: &'a Capture,
    records: Vec<Record>,
}

impl<'a> Holds<'a> {
    pub(crate) fn take(capture: &'a Capture, tx: &mut Transaction) -> Result<Self> {
        let files = Files::of(capture.engine());
        tx.hold_until_durable(|| files.gate(Lock::Shared))?;
        let mut records = Vec::new();
        for record in files.all()? {
            if capture.lost_by(&record)?.is_none() {
                records.push(record);
            }
        }
        files.settle()?;
        Ok(Self { capture, records })
    }

    /// The highest low water mark, up to `wanted`, that takes nothing from a consumer within its
    /// cap. It is some change's commit, so a consumer of a quiet table holds nothing at all.
    pub(crate) fn lower(&self, view: &View, wanted: Lsn) -> Result<Lsn> {
        let mut mark = wanted;
        for record in self.on(view.instance().id()) {
            let first = view.first_change_from(record.cursor.position.needs_from())?;
            let Some(first) = first.filter(|first| first.lsn < wanted) else { continue };
            let (consumer, instance) = (&record.name, view.instance().name());
            if record.max_lag.is_some_and(|cap| self.capture.age_of(first) > cap) {
                tracing::warn!(
                    consumer,
                    instance,
                    "cleanup passes a consumer beyond its cap on lag"
                );
            } else {
                tracing::info!(consumer, instance, lsn = %first.lsn, "a consumer holds cleanup back");
                mark = mark.min(first.lsn);
            }
        }
        Ok(mark)
    }

    /// Refuses to let an instance go while a consumer has anything left to read of it.
    pub(crate) fn check_finished(&self, tx: &Transaction, instance: &Instance) -> Result<()> {
        for record in self.on(instance.id()) {
            let (view, position) = (self.capture.view(instance.id())?, record.cursor.position);
            // Behind a stopped job, and in this very transaction, there may be changes as yet unseen.
            let mut is_unfinished = position.part == Part::Snapshot
                || view.is_stopped()
                || view.first_change_from(position.needs_from())?.is_some();
            tx.visit_operations(|operation| {
                is_unfinished |= operation.table == instance.table().id();
                Ok(())
            })?;
            if is_unfinished {
                let (instance, consumer) = (instance.name().to_owned(), record.name.clone());
                return Err(Error::InstanceHeld { instance, consumer });
            }
        }
        Ok(())
    }

    /// Refuses DDL that gives the existing rows values which no change would carry.
    pub(crate) fn check_no_follower(&self, instance: &Instance, column: &str) -> Result<()> {
        self.on(instance.id()).next().map_or(Ok(()), |record| {
            Err(Error::ValuesUnseen {
                table: instance.table().name().to_string(),
                column: column.to_owned(),
                consumer: record.name.clone(),
            })
        })
    }

    fn on(&self, instance: ObjectId) -> impl Iterator<Item = &Record> {
        let follows = move |record: &&Record| {
            record.instances.binary_search_by_key(&instance, |&(id, _)| id).is_ok()
        };
        self.records.iter().filter(follows)
    }
}
