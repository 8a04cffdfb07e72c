//! A connection's bytes, in the clear or under TLS.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use rustls::{ServerConnection, Stream};

pub(crate) struct Wire {
    pub(crate) socket: Arc<TcpStream>,
    pub(crate) tls: Option<Box<ServerConnection>>,
}

impl Wire {
    /// Whether TLS holds bytes that it has taken from the socket and nobody has read.
    pub(crate) fn holds_unread(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| !tls.wants_read())
    }
}

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.tls {
            Some(tls) => Stream::new(&mut **tls, &mut &*self.socket).read(buffer),
            None => (&*self.socket).read(buffer),
        }
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.tls {
            Some(tls) => Stream::new(&mut **tls, &mut &*self.socket).write(bytes),
            None => (&*self.socket).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tls.as_mut().map_or(Ok(()), |tls| Stream::new(&mut **tls, &mut &*self.socket).flush())
    }
}
