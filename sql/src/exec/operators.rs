//! Runs an operator: the simple ones here, the others in files of their own.

use rowtide::held::{KeySet, Stack};

use super::frame::Frame;
use super::run::{Consumer, Flow, Halt, Run, finished};
use crate::plan::{Assign, Key, Member, Node, Recursion, Shadow, Slot, Step};
use crate::stack::deeper;
use crate::syntax::ast::SetOp;
use crate::{Error, Result};

impl Run<'_> {
    /// Calls `consumer` for each row of `node`.
    pub(super) fn rows(&self, node: &Node, frame: &mut Frame, consumer: Consumer) -> Flow {
        deeper(|| match node {
            Node::Single => consumer(frame),
            Node::Values(slots, rows) => rows.iter().try_for_each(|row| {
                self.step()?;
                slots
                    .iter()
                    .zip(row)
                    .try_for_each(|(&slot, value)| self.compute(slot, value, frame))?;
                consumer(frame)
            }),
            Node::Supplied(slots) => self.give(
                self.supplied.iter().flat_map(|rows| rows.0.rows()),
                slots,
                frame,
                consumer,
            ),
            Node::Table(scan) => self.scan_table(scan, frame, consumer),
            Node::Virtual(scan) => self.scan_virtual(scan, frame, consumer),
            Node::Product(inputs) => self.product(inputs, frame, consumer),
            Node::LeftJoin(join) => self.left_join(join, frame, consumer),
            Node::FullJoin(join) => self.full_join(join, frame, consumer),
            Node::Set(columns, members) => self.set(columns, members, frame, consumer),
            Node::Recursion(recursion) => self.recursion(recursion, frame, consumer),
            Node::Pipe(input, step) => self.pipe(input, step, frame, consumer),
        })
    }

    /// Gives rows that were saved from `slots`.
    #[inline]
    pub(super) fn give<'r>(
        &self,
        mut rows: impl Iterator<Item = &'r [u8]>,
        slots: &[Slot],
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        rows.try_for_each(|row| {
            self.step()?;
            frame.restore(slots, row);
            consumer(frame)
        })
    }

    fn pipe(&self, input: &Node, step: &Step, frame: &mut Frame, consumer: Consumer) -> Flow {
        match step {
            Step::Guard(conditions) if self.all_hold(conditions, frame)? => {
                self.rows(input, frame, consumer)
            }
            Step::Guard(_) => Ok(()),
            Step::Filter(conditions) => self.rows(input, frame, &mut |frame| {
                if self.all_hold(conditions, frame)? { consumer(frame) } else { Ok(()) }
            }),
            Step::Compute(values) => self.rows(input, frame, &mut |frame| {
                values.iter().try_for_each(|(slot, value)| self.compute(*slot, value, frame))?;
                consumer(frame)
            }),
            Step::Distinct(keys) => {
                let (mut seen, mut key) = (KeySet::new(self.memory()), Vec::new());
                self.rows(input, frame, &mut |frame| {
                    frame.key(keys, &mut key);
                    if seen.insert(&key, &[])? { consumer(frame) } else { Ok(()) }
                })
            }
            Step::Spool(spool) => self.spool(input, spool, frame, consumer),
            Step::Group(keys, totals) => self.group(input, keys, totals, frame, consumer),
            Step::Sort(sort) => self.sort(input, sort, usize::MAX, frame, consumer),
            Step::Limit(limit) => self.limit(input, limit, frame, consumer),
            Step::Window(window) => self.window(input, window, frame, consumer),
        }
    }

    /// A row of one member is given if no later `EXCEPT` or `INTERSECT` removes it.
    fn set(
        &self,
        columns: &[Key],
        members: &[Member],
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let slots: Vec<Slot> = columns.iter().map(|key| key.slot).collect();
        let removes = |member: &Member| matches!(member.op, SetOp::Except | SetOp::Intersect);
        let (mut sieves, mut key) = (Vec::new(), Vec::new());
        for (place, member) in members.iter().enumerate().filter(|(_, member)| removes(member)) {
            let mut keys = KeySet::new(self.memory());
            self.member(member, &slots, frame, &mut |frame| {
                frame.key(columns, &mut key);
                keys.insert(&key, &[])?;
                Ok(())
            })?;
            sieves.push((place, member.op == SetOp::Intersect, keys));
        }
        let last_distinct = members.iter().rposition(|member| member.op != SetOp::UnionAll);
        let mut seen = KeySet::new(self.memory());
        for (place, member) in members.iter().enumerate().filter(|(_, member)| !removes(member)) {
            if Some(place) > last_distinct {
                self.member(member, &slots, frame, consumer)?;
                continue;
            }
            self.member(member, &slots, frame, &mut |frame| {
                frame.key(columns, &mut key);
                let mut later = sieves.iter().filter(|sieve| sieve.0 > place);
                let kept = later.all(|(_, keeps, keys)| keys.get(&key).is_some() == *keeps);
                if kept && seen.insert(&key, &[])? { consumer(frame) } else { Ok(()) }
            })?;
        }
        Ok(())
    }

    /// Gives a member's rows in `slots`.
    fn member(
        &self,
        member: &Member,
        slots: &[Slot],
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        self.rows(&member.node, frame, &mut |frame| {
            slots.iter().zip(&member.columns).for_each(|(&to, &from)| frame.copy_slot(to, from));
            consumer(frame)
        })
    }

    /// Rows wait on a stack, so they come in SQL Server's order.
    fn recursion(&self, recursion: &Recursion, frame: &mut Frame, consumer: Consumer) -> Flow {
        let Recursion { anchor, steps, working, columns, max_depth } = recursion;
        // A waiting row is followed by its depth.
        let (mut waiting, mut row) = (Stack::new(self.memory()), Vec::new());
        let mut give = |member: &Member, depth: u32, waiting: &mut Stack, frame: &mut Frame| {
            self.member(member, columns, frame, &mut |frame| {
                if let Some(limit) = max_depth.filter(|&limit| depth > limit.into()) {
                    return Err(too_deep(limit).into());
                }
                frame.save(columns, &mut row);
                row.extend_from_slice(&depth.to_ne_bytes());
                waiting.push(&row)?;
                consumer(frame)
            })
        };
        give(anchor, 0, &mut waiting, frame)?;
        while let Some(depth) = waiting.pop(|row| {
            frame.restore(working, row);
            row.last_chunk().copied().map_or(0, u32::from_ne_bytes)
        }) {
            self.step()?;
            steps
                .iter()
                .try_for_each(|step| give(step, depth.saturating_add(1), &mut waiting, frame))?;
        }
        Ok(())
    }

    /// Runs `SELECT @v = ..`, and leaves the variables' new values in their shadows.
    pub(super) fn assign(
        &self,
        assign: &Assign,
        limit: Option<u64>,
        frame: &mut Frame,
    ) -> Result<u64> {
        self.cast_shadows(&assign.shadows, frame)?;
        let mut rows = 0;
        finished(self.rows(&assign.input, frame, &mut |frame| {
            self.reassign(&assign.values, frame)?;
            rows += 1;
            if Some(rows) == limit { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        Ok(rows)
    }

    /// Gives each shadow the value of its variable.
    #[inline]
    pub(super) fn cast_shadows(&self, shadows: &[Shadow], frame: &mut Frame) -> Result<()> {
        shadows.iter().try_for_each(|shadow| self.compute(shadow.slot, &shadow.initial, frame))
    }
}

fn too_deep(limit: u16) -> Error {
    let remedy = "Add a condition that ends it, or OPTION (MAXRECURSION n).";
    Error::new(530, format!("The recursion went deeper than {limit}. {remedy}"))
}
