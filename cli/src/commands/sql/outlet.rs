//! Where a session's results go. A write for each small result set would cost as much as its query, so sets are
//! gathered; a thread hands them over a moment later, so none waits for a script that has gone to sleep.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

const GATHER_BYTES: usize = 64 << 10;
const GATHER_TIME: Duration = Duration::from_millis(10);

/// Clones share the destination. `flush` only asks for a hand-over soon.
#[derive(Clone)]
pub(super) struct Outlet {
    shared: Arc<Mutex<Shared>>,
    requests: SyncSender<()>,
}

struct Shared {
    out: BufWriter<Box<dyn Write + Send>>,
    /// What the thread met, for the next call to report.
    outcome: io::Result<()>,
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Outlet {
    pub(super) fn new(destination: Box<dyn Write + Send>) -> io::Result<Self> {
        let out = BufWriter::with_capacity(GATHER_BYTES, destination);
        let shared = Arc::new(Mutex::new(Shared { out, outcome: Ok(()) }));
        let ((requests, requested), own) = (mpsc::sync_channel(1), Arc::clone(&shared));
        thread::Builder::new().spawn(move || {
            for () in requested {
                thread::sleep(GATHER_TIME);
                let Shared { out, outcome } = &mut *lock(&own);
                if outcome.is_ok() {
                    *outcome = out.flush();
                }
            }
        })?;
        Ok(Self { shared, requests })
    }

    /// Hands everything over now.
    pub(super) fn hurry(&self) -> io::Result<()> {
        self.with(Write::flush)
    }

    fn with<T>(
        &self,
        call: impl FnOnce(&mut BufWriter<Box<dyn Write + Send>>) -> io::Result<T>,
    ) -> io::Result<T> {
        let Shared { out, outcome } = &mut *lock(&self.shared);
        std::mem::replace(outcome, Ok(())).and_then(|()| call(out))
    }
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with(|out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        let _one_request_is_enough = self.requests.try_send(());
        Ok(())
    }
}
