//! Timing single-row durable commits from several threads at once.
//!
//! Each key belongs to one thread, so the table ends the same however the threads interleave, and
//! each thread's changes must be captured in its order.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Barrier;
use std::time::Instant;
use std::{slice, thread};

use crate::writes::Digest;
use crate::{Arguments, Change, Field, Result, Writer, load};

/// A store that several threads can write to.
pub trait SharedWriter: Writer {
    /// One thread's handle or connection, as its [`Writer::commit`].
    fn client(&self) -> Result<impl FnMut(&[Change]) -> Result + Send>;
}

/// The thread that a key belongs to.
pub fn thread_of(key: Field, threads: usize) -> usize {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish() as usize % threads
}

/// Has each thread commit its changes one by one. Gives the moment at which all were ready.
fn commit_together(writer: &impl SharedWriter, shares: &[Vec<Change>]) -> Result<Instant> {
    let clients = shares.iter().map(|_| writer.client()).collect::<Result<Vec<_>>>()?;
    let ready = &Barrier::new(shares.len());
    thread::scope(|scope| {
        let threads = Vec::from_iter(clients.into_iter().zip(shares).map(|(mut commit, share)| {
            scope.spawn(move || {
                ready.wait();
                let start = Instant::now();
                let outcome = share.iter().try_for_each(|change| commit(slice::from_ref(change)));
                outcome.map(|()| start).map_err(|error| error.to_string())
            })
        }));
        let mut starts = Vec::new();
        for thread in threads {
            starts.push(thread.join().map_err(|_| "a writing thread panicked")??);
        }
        Ok(starts.into_iter().min().ok_or("there must be a thread")?)
    })
}

/// Like [`measure_writes`](crate::measure_writes), with `threads` in place of `commit_size`.
pub fn measure_threads<W: SharedWriter>(arguments: &Arguments) -> Result {
    let threads = arguments.get("threads")?;
    let (mut orders, mut writer) = load::<W>(arguments)?;

    let digests = || Vec::from_iter((0..threads).map(|_| Digest::default()));
    let (mut expected, mut found) = (digests(), digests());
    let mut shares = vec![Vec::new(); threads];
    for _ in 0..arguments.get::<usize>("changes")? {
        let (change, before) = orders.next_change();
        let thread = thread_of(change.row().field(0), threads);
        for (operation, row) in change.images(before.as_ref()) {
            expected[thread].add_change(operation, &row.fields());
        }
        shares[thread].push(change);
    }
    orders.rows().iter().for_each(|row| expected[0].add_row(&row.fields()));

    let start = commit_together(&writer, &shares)?;
    writer.settle()?;
    let seconds = start.elapsed().as_secs_f64();

    writer.visit_rows(&mut |fields| found[0].add_row(fields))?;
    writer.visit_changes(&mut |operation, fields| {
        found[thread_of(fields[0], threads)].add_change(operation, fields);
    })?;
    expected.iter().zip(&found).try_for_each(|(expected, found)| expected.compare(found))?;
    println!("{seconds}");
    Ok(())
}
