//! Where a session's results go. A write for each small result set would cost as much as its query, so sets are
//! gathered; a thread hands them over a moment later, so none waits for a script that has gone to sleep. The first
//! few are written at once, which costs less than starting that thread.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

const GATHER_BYTES: usize = 64 << 10;
const PROMPT_FLUSHES: u32 = 16;
const GATHER_TIME: Duration = Duration::from_millis(10);

/// Clones share the destination. `flush` may only ask for a hand-over soon.
#[derive(Clone)]
pub(super) struct Outlet(Arc<Mutex<Shared>>);

struct Shared {
    out: BufWriter<Box<dyn Write + Send>>,
    /// What the thread met, for the next call to report.
    outcome: io::Result<()>,
    prompt_flushes: u32,
    /// To the thread, which ends when this is dropped.
    requests: Option<SyncSender<()>>,
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start_thread(shared: Weak<Mutex<Shared>>) -> io::Result<SyncSender<()>> {
    let (requests, requested) = mpsc::sync_channel(1);
    thread::Builder::new().spawn(move || {
        for () in requested {
            thread::sleep(GATHER_TIME);
            let Some(shared) = shared.upgrade() else { return };
            let Shared { out, outcome, .. } = &mut *lock(&shared);
            if outcome.is_ok() {
                *outcome = out.flush();
            }
        }
    })?;
    Ok(requests)
}

impl Outlet {
    pub(super) fn new(destination: Box<dyn Write + Send>) -> Self {
        let out = BufWriter::with_capacity(GATHER_BYTES, destination);
        Self(Arc::new(Mutex::new(Shared {
            out,
            outcome: Ok(()),
            prompt_flushes: 0,
            requests: None,
        })))
    }

    /// Hands everything over now.
    pub(super) fn hurry(&self) -> io::Result<()> {
        self.with(Write::flush)
    }

    fn with<T>(
        &self,
        call: impl FnOnce(&mut BufWriter<Box<dyn Write + Send>>) -> io::Result<T>,
    ) -> io::Result<T> {
        let Shared { out, outcome, .. } = &mut *lock(&self.0);
        std::mem::replace(outcome, Ok(())).and_then(|()| call(out))
    }
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with(|out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        let shared = &mut *lock(&self.0);
        let requests = match &mut shared.requests {
            Some(requests) => requests,
            None if shared.prompt_flushes < PROMPT_FLUSHES => {
                shared.prompt_flushes += 1;
                return shared.out.flush();
            }
            none => none.insert(start_thread(Arc::downgrade(&self.0))?),
        };
        let _one_request_is_enough = requests.try_send(());
        Ok(())
    }
}
