//! The listener, and the life of its threads.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use rowtide::Store;
use rustix::event::{PollFd, PollFlags, poll};

use crate::watch::Watch;
use crate::{Config, connection, tls};

/// After `accept` fails, as it does when descriptors run out, the listener rests this long.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Why a server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum StartError {
    #[error("cannot listen on {address}: {source}; choose another address or port")]
    Listen { address: SocketAddr, source: io::Error },
    #[error("cannot read {} as PEM: {cause}", path.display())]
    Certificate { path: PathBuf, cause: String },
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot set the password of sa: {}", .0.text())]
    Password(#[from] rowtide_sql::Error),
}

/// What all connections share.
pub(crate) struct Shared {
    pub(crate) store: Store,
    pub(crate) config: Config,
    pub(crate) tls: Arc<rustls::ServerConfig>,
    pub(crate) watch: Watch,
    /// A place for each core. Hashing a password takes many megabytes, so a crowd must queue.
    hashing: (Sender<()>, Receiver<()>),
}

impl Shared {
    pub(crate) fn authenticate(&self, login: &str, password: &str) -> rowtide_sql::Result<()> {
        let _both_ends_are_here = self.hashing.0.send(());
        let outcome = rowtide_sql::authenticate(&self.store, login, password);
        let _both_ends_are_here = self.hashing.1.recv();
        outcome
    }
}

/// A running listener. Dropping it stops it.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
    /// The listener's thread ends when this is closed.
    alive: Option<UnixStream>,
    threads: Vec<JoinHandle<()>>,
}

impl Server {
    /// Listens, and serves `store` on threads of its own. A login needs a password, so nobody gets
    /// in until one is set; see [`ensure_sa_password`](crate::ensure_sa_password).
    pub fn start(store: &Store, config: Config) -> Result<Self, StartError> {
        let (tls, address) = (tls::settings(config.certificate.as_ref())?, config.listen);
        let hashing =
            crossbeam_channel::bounded(thread::available_parallelism().map_or(1, usize::from));
        let watch = Watch::new(config.max_connections, config.login_timeout);
        let shared = Arc::new(Shared { store: store.clone(), config, tls, watch, hashing });
        Self::listen(shared).map_err(|source| StartError::Listen { address, source })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Stops listening, cancels what runs, rolls back what is open, and returns once every
    /// connection has ended. The store stays open.
    pub fn stop(self) {}

    fn listen(shared: Arc<Shared>) -> io::Result<Self> {
        let listener = TcpListener::bind(shared.config.listen)?;
        listener.set_nonblocking(true)?;
        // The standard library's backlog of 128 would drop part of a crowd that connects at once.
        rustix::net::listen(
            &listener,
            shared.config.max_connections.try_into().unwrap_or(i32::MAX).max(128),
        )?;
        let (alive, stopped) = UnixStream::pair()?;
        let mut server = Self {
            address: listener.local_addr()?,
            shared: Arc::clone(&shared),
            alive: Some(alive),
            threads: Vec::new(),
        };
        let watched = Arc::clone(&shared);
        server.threads.push(spawn("rowtide-watch", move || watched.watch.run())?);
        server
            .threads
            .push(spawn("rowtide-listen", move || accept_until(&stopped, &listener, &shared))?);
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.alive = None;
        self.shared.watch.close_all();
        self.threads.drain(..).for_each(join);
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().name(name.to_owned()).spawn(work)
}

fn join(thread: JoinHandle<()>) {
    if thread.join().is_err() {
        tracing::error!("a thread of the server had panicked");
    }
}

fn accept_until(stopped: &UnixStream, listener: &TcpListener, shared: &Arc<Shared>) {
    let mut connections: Vec<JoinHandle<()>> = Vec::new();
    loop {
        let mut ready = [PollFd::new(stopped, PollFlags::IN), PollFd::new(listener, PollFlags::IN)];
        let _an_interruption_is_tried_again = poll(&mut ready, None);
        if !ready[0].revents().is_empty() {
            return connections.into_iter().for_each(join);
        }
        connections.extract_if(.., |thread| thread.is_finished()).for_each(join);
        match listener.accept().and_then(|(socket, _)| admit(socket, shared)) {
            Ok(thread) => connections.extend(thread),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => {
                tracing::warn!(%error, "a connection could not be accepted");
                thread::sleep(ACCEPT_PAUSE);
            }
        }
    }
}

fn admit(socket: TcpStream, shared: &Arc<Shared>) -> io::Result<Option<JoinHandle<()>>> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    rustix::net::sockopt::set_socket_keepalive(&socket, true)?;
    let Some(seat) = shared.watch.seat(socket) else { return Ok(None) };
    let shared = Arc::clone(shared);
    spawn("rowtide-client", move || connection::serve(&shared, &seat)).map(Some)
}
