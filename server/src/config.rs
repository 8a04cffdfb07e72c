//! Where the server listens, and its limits.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

/// The settings of a [`Server`](crate::Server).
#[derive(Clone, Debug)]
pub struct Config {
    /// The address to listen on; 127.0.0.1:1433 by default. Port 0 takes any free port.
    pub listen: SocketAddr,
    /// The certificate for TLS. Without one, a self-signed one is made at each start.
    pub certificate: Option<Certificate>,
    /// Whether clients may leave their connections unencrypted.
    pub encryption: Encryption,
    /// Connections at one time; 512 by default. Each has a thread.
    pub max_connections: usize,
    /// The size of one request; 256 MiB by default. Before the login it is 64 KiB.
    pub max_request_bytes: usize,
    /// The time from connecting to having sent the login; 30 seconds by default.
    pub login_timeout: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 1433).into(),
            certificate: None,
            encryption: Encryption::default(),
            max_connections: 512,
            max_request_bytes: 256 << 20,
            login_timeout: Duration::from_secs(30),
        }
    }
}

impl Config {
    pub(crate) fn requires_encryption(&self) -> bool {
        self.encryption == Encryption::Required || !self.listen.ip().is_loopback()
    }
}

/// When a connection must be encrypted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encryption {
    /// Unless the server listens on a loopback address, where the client chooses.
    #[default]
    RequiredOffLoopback,
    /// Always.
    Required,
}

/// Two PEM files.
#[derive(Clone, Debug)]
pub struct Certificate {
    /// The server's certificate, and then any intermediate ones.
    pub chain: PathBuf,
    /// Its private key.
    pub key: PathBuf,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_loopback_address_lets_the_client_choose() {
        let requires = |address: &str| {
            Config { listen: address.parse().unwrap(), ..Config::default() }.requires_encryption()
        };
        assert!(!Config::default().requires_encryption() && !requires("[::1]:1433"));
        assert!(requires("0.0.0.0:1433") && requires("[::]:1433"));
    }
}
