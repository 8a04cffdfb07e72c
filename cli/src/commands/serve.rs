//! `rowtide serve`.

use std::env::{self, VarError};
use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use rowtide::Access;
use rowtide_server::{Certificate, Config, Encryption, Server, ensure_sa_password};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::failure::Failure;
use crate::{console, store};

const PASSWORD_VARIABLE: &str = "ROWTIDE_SA_PASSWORD";

/// Serve a store to SQL Server's clients, drivers and connectors
#[derive(Args)]
#[command(after_help = "\
The password of the login sa comes from ROWTIDE_SA_PASSWORD. Without it, a store that has none gets a
random one, which is shown once. SIGTERM or Ctrl-C rolls back what is open and closes the store.

Examples:
  rowtide serve shop
  rowtide serve shop --listen 0.0.0.0:1433 --certificate chain.pem --key key.pem")]
pub(crate) struct Serve {
    /// The store's directory; it is created if there is none
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,

    /// The IP address and port; off loopback, every connection must be encrypted
    #[arg(long, value_name = "ADDR", default_value_t = Config::default().listen)]
    listen: SocketAddr,

    /// A PEM file of the TLS certificate and its chain [default: a self-signed one]
    #[arg(long, value_name = "FILE", requires = "key")]
    certificate: Option<PathBuf>,

    /// A PEM file of the certificate's private key
    #[arg(long, value_name = "FILE", requires = "certificate")]
    key: Option<PathBuf>,

    /// Refuse unencrypted connections on loopback too
    #[arg(long)]
    require_encryption: bool,

    /// The most connections at one time
    #[arg(long, value_name = "N", default_value_t = Config::default().max_connections)]
    max_connections: usize,

    #[command(flatten)]
    writing: store::WriteArgs,
}

impl Serve {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let password = match env::var(PASSWORD_VARIABLE) {
            Err(VarError::NotUnicode(_)) => {
                return Err(Failure::Usage(format!("{PASSWORD_VARIABLE} is not UTF-8 text")));
            }
            variable => variable.ok(),
        };
        let config = Config {
            listen: self.listen,
            certificate: self
                .certificate
                .zip(self.key)
                .map(|(chain, key)| Certificate { chain, key }),
            encryption: if self.require_encryption {
                Encryption::Required
            } else {
                Encryption::default()
            },
            max_connections: self.max_connections,
            ..Config::default()
        };
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        let store = self.writing.open(&self.store, Access::Create)?;
        // Before listening, so that a password which is being replaced lets nobody in.
        if let Some(generated) = ensure_sa_password(&store, password.as_deref())? {
            console::say(format_args!(
                "the password of sa is {generated} (it is shown only this once)"
            ));
        }
        let server = Server::start(&store, config)?;
        console::say(format_args!("listening on {}", server.address()));
        signals.forever().next();
        server.stop();
        Ok(store.close()?)
    }
}
