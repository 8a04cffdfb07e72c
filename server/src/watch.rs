//! Watching over connections whose own threads are busy or blocked.
//!
//! A client sends nothing while its request runs, unless to cancel it or by going away. So one
//! thread looks at the busy sockets now and then, and cancels the sessions of those that can be
//! read; requests pay for no second thread. It also ends overdue logins, and sleeps while all is idle.

use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rowtide::{Wait, Watermark};
use rowtide_sql::Canceller;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

const TICK: Duration = Duration::from_millis(20);
/// So many connections beyond the limit are taken as far as their login, to be told why it fails.
const REFUSALS: usize = 16;

enum Activity {
    LoggingIn { since: Instant },
    Idle,
    Running { canceller: Canceller, is_cancelled: bool },
    Closed,
}

impl Activity {
    fn cancel(&mut self) {
        if let Self::Running { canceller, is_cancelled } = self {
            *is_cancelled = true;
            canceller.cancel();
        }
    }
}

/// One connection's place. It is given up when the connection's thread drops it.
pub(crate) struct Seat {
    pub(crate) socket: Arc<TcpStream>,
    pub(crate) is_over_limit: bool,
    activity: Mutex<Activity>,
}

impl Seat {
    /// Says that the login, or a request, is done. No cancellation arrives after this returns.
    pub(crate) fn rest(&self) {
        self.set(Activity::Idle);
    }

    pub(crate) fn cancel(&self) {
        self.activity.lock().cancel();
    }

    /// Whether the request must go no further. The session forgets a cancellation when its call
    /// ends, and a request may have many calls.
    pub(crate) fn is_cancelled(&self) -> bool {
        !matches!(*self.activity.lock(), Activity::Running { is_cancelled: false, .. })
    }

    /// Returns false if the connection has been closed from outside.
    fn set(&self, new: Activity) -> bool {
        let mut activity = self.activity.lock();
        let is_open = !matches!(*activity, Activity::Closed);
        if is_open {
            *activity = new;
        }
        is_open
    }

    fn close(&self, activity: &mut Activity) {
        activity.cancel();
        *activity = Activity::Closed;
        let _may_be_gone_already = self.socket.shutdown(Shutdown::Both);
    }

    /// Returns whether it needs another look.
    fn inspect(&self, login_timeout: Duration) -> bool {
        let mut activity = self.activity.lock();
        match &*activity {
            Activity::Idle | Activity::Closed => return false,
            Activity::LoggingIn { since } if since.elapsed() >= login_timeout => {
                self.close(&mut activity)
            }
            Activity::Running { .. } if self.is_readable() => activity.cancel(),
            Activity::LoggingIn { .. } | Activity::Running { .. } => {}
        }
        true
    }

    fn is_readable(&self) -> bool {
        poll(&mut [PollFd::new(&*self.socket, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
    }
}

pub(crate) struct Watch {
    /// `None` once the server stops.
    seats: Mutex<Option<Vec<Weak<Seat>>>>,
    max_connections: usize,
    login_timeout: Duration,
    started: AtomicU64,
    /// Rises whenever there is something new to watch.
    news: Watermark,
}

impl Watch {
    pub(crate) fn new(max_connections: usize, login_timeout: Duration) -> Self {
        let (started, news) = Default::default();
        Self { seats: Mutex::new(Some(Vec::new())), max_connections, login_timeout, started, news }
    }

    /// A place for a new connection; `None` if there is no room even to refuse it.
    pub(crate) fn seat(&self, socket: TcpStream) -> Option<Arc<Seat>> {
        let mut seats = self.seats.lock();
        let seats = seats.as_mut()?;
        seats.retain(|seat| seat.strong_count() > 0);
        let is_over_limit =
            seats.iter().filter_map(Weak::upgrade).filter(|seat| !seat.is_over_limit).count()
                >= self.max_connections;
        if is_over_limit && seats.len() >= self.max_connections + REFUSALS {
            return None;
        }
        let activity = Mutex::new(Activity::LoggingIn { since: Instant::now() });
        let seat = Arc::new(Seat { socket: Arc::new(socket), is_over_limit, activity });
        seats.push(Arc::downgrade(&seat));
        self.announce();
        Some(seat)
    }

    /// Says that a request starts. Returns false if the server is stopping.
    pub(crate) fn begin(&self, seat: &Seat, canceller: Canceller) -> bool {
        canceller.withdraw();
        let is_open = seat.set(Activity::Running { canceller, is_cancelled: false });
        self.announce();
        is_open
    }

    /// Watches until [`close_all`](Self::close_all).
    pub(crate) fn run(&self) {
        let mut seen = 0;
        while self.news.wait_past(seen, None) == Wait::Passed {
            loop {
                std::thread::sleep(TICK);
                seen = self.news.get();
                let seats: Vec<_> =
                    self.seats.lock().iter().flatten().filter_map(Weak::upgrade).collect();
                if seats.iter().filter(|seat| seat.inspect(self.login_timeout)).count() == 0 {
                    break;
                }
            }
        }
    }

    /// Ends every connection, and admits no more.
    pub(crate) fn close_all(&self) {
        let seats = self.seats.lock().take();
        seats
            .iter()
            .flatten()
            .filter_map(Weak::upgrade)
            .for_each(|seat| seat.close(&mut seat.activity.lock()));
        self.news.close();
    }

    fn announce(&self) {
        self.news.advance(self.started.fetch_add(1, Ordering::Relaxed) + 1);
    }
}
