//! The server's TLS settings.

use std::path::Path;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::server::NoServerSessionStorage;

use crate::{Certificate, StartError};

#[allow(deprecated, reason = "ring lacks only the post-quantum key exchanges, which need TLS 1.3")]
pub(crate) fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub(crate) fn settings(certificate: Option<&Certificate>) -> Result<Arc<ServerConfig>, StartError> {
    let (chain, key) = certificate.map_or_else(self_signed, load)?;
    // TDS 7 wraps the handshake in its own packets and stops doing so when the server has spoken
    // last. That holds for a full TLS 1.2 handshake, but not for a resumed one or for TLS 1.3.
    let mut settings = ServerConfig::builder_with_provider(Arc::new(provider()))
        .with_protocol_versions(&[&rustls::version::TLS12])?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    settings.session_storage = Arc::new(NoServerSessionStorage {});
    Ok(Arc::new(settings))
}

type Identity = (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>);

fn load(Certificate { chain, key }: &Certificate) -> Result<Identity, StartError> {
    let unreadable = |path: &Path, cause: pem::Error| StartError::Certificate {
        path: path.to_owned(),
        cause: cause.to_string(),
    };
    let certificates =
        CertificateDer::pem_file_iter(chain).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let certificates = certificates
        .and_then(|all| if all.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(all) });
    Ok((
        certificates.map_err(|cause| unreadable(chain, cause))?,
        PrivateKeyDer::from_pem_file(key).map_err(|cause| unreadable(key, cause))?,
    ))
}

fn self_signed() -> Result<Identity, StartError> {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()])
        .map_err(|cause| rustls::Error::General(cause.to_string()))?;
    Ok((
        vec![made.cert.der().clone()],
        PrivatePkcs8KeyDer::from(made.signing_key.serialize_der()).into(),
    ))
}
