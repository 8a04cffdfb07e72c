//! TLS with a given certificate, against a client that checks it.

use std::net::TcpStream;
use std::sync::Arc;

use rowtide_server::{Certificate, Config, Encryption};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::support::{Fixture, NO_HEADERS, PASSWORD, mentions, receive, send, utf16};

/// A server that requires encryption, and a connection to it that has finished its handshake.
fn encrypted() -> (Fixture, StreamOwned<ClientConnection, TcpStream>) {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let (chain, key) = (folder.path().join("chain.pem"), folder.path().join("key.pem"));
    std::fs::write(&chain, made.cert.pem()).unwrap();
    std::fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    let fixture = Fixture::with(Config {
        certificate: Some(Certificate { chain, key }),
        encryption: Encryption::Required,
        ..Config::default()
    });

    let mut roots = RootCertStore::empty();
    roots.add(made.cert.der().clone()).unwrap();
    #[allow(deprecated, reason = "the server's provider is the only one that is built")]
    let settings = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    let mut tls =
        ClientConnection::new(Arc::new(settings), "localhost".try_into().unwrap()).unwrap();
    let (mut socket, would_rather_not) = (fixture.socket(), [1, 0, 6, 0, 1, 0xFF, 0]);
    send(&mut socket, 0x12, 1, &would_rather_not);
    assert!(receive(&mut socket).ends_with(&[3, 0, 0]));
    while tls.is_handshaking() {
        let mut records = Vec::new();
        while tls.wants_write() {
            tls.write_tls(&mut records).unwrap();
        }
        send(&mut socket, 0x12, 1, &records);
        tls.read_tls(&mut &receive(&mut socket)[..]).unwrap();
        tls.process_new_packets().unwrap();
    }
    (fixture, StreamOwned::new(tls, socket))
}

fn login_of_sa() -> Vec<u8> {
    let mut message = vec![0; 94];
    message[4..8].copy_from_slice(&0x7400_0004_u32.to_le_bytes());
    message[40..48].copy_from_slice(&[94, 0, 2, 0, 98, 0, PASSWORD.len() as u8, 0]);
    message.extend(utf16("sa"));
    message.extend(utf16(PASSWORD).iter().map(|byte| byte.rotate_left(4) ^ 0xA5));
    message
}

#[test]
fn a_client_logs_in_and_cancels_under_tls() {
    let (_fixture, mut stream) = encrypted();
    send(&mut stream, 0x10, 1, &login_of_sa());
    assert!(mentions(&receive(&mut stream), "Microsoft SQL Server"));

    // The attention shares a record with the end of a long request, so it leaves the socket with it.
    let (mut both, sql) = (Vec::new(), format!("{:10000}", "WAITFOR DELAY '10:00'"));
    send(&mut both, 0x01, 1, &[&NO_HEADERS[..], &utf16(&sql)].concat());
    send(&mut both, 0x06, 1, &[]);
    std::io::Write::write_all(&mut stream, &both).unwrap();
    receive(&mut stream);
    assert_eq!(receive(&mut stream)[..2], [0xFD, 0x20]);
}
