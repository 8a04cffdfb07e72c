//! A server with a store in memory, and blocking clients of it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use futures_lite::future::block_on;
use futures_lite::io::AssertAsync;
use rowtide::{Options, Store};
use rowtide_server::{Config, Server, ensure_sa_password};
use tiberius::{AuthMethod, EncryptionLevel, Row, ToSql};

pub(crate) const PASSWORD: &str = "low water";

pub(crate) struct Fixture {
    pub(crate) server: Server,
    pub(crate) store: Store,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        Self::with(Config::default())
    }

    pub(crate) fn with(config: Config) -> Self {
        let store = Store::open_with("store", Options::in_memory()).unwrap();
        ensure_sa_password(&store, Some(PASSWORD)).unwrap();
        let server =
            Server::start(&store, Config { listen: "127.0.0.1:0".parse().unwrap(), ..config })
                .unwrap();
        Self { server, store }
    }

    /// A read that waits this long has hung, and fails its test.
    pub(crate) fn socket(&self) -> TcpStream {
        let socket = TcpStream::connect(self.server.address()).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        socket
    }

    pub(crate) fn log_in(&self, user: &str, password: &str) -> tiberius::Result<Client> {
        let (mut config, socket) = (tiberius::Config::new(), self.socket());
        config.authentication(AuthMethod::sql_server(user, password));
        config.encryption(EncryptionLevel::NotSupported);
        let driver =
            block_on(tiberius::Client::connect(config, AssertAsync::new(socket.try_clone()?)))?;
        Ok(Client { driver, socket })
    }

    pub(crate) fn sa(&self) -> Client {
        self.log_in("sa", PASSWORD).unwrap()
    }
}

pub(crate) struct Client {
    pub(crate) driver: tiberius::Client<AssertAsync<TcpStream>>,
    /// The same connection, for what the driver cannot send.
    pub(crate) socket: TcpStream,
}

impl Client {
    pub(crate) fn batch(&mut self, sql: &str) -> tiberius::Result<Vec<Vec<Row>>> {
        block_on(async { self.driver.simple_query(sql).await?.into_results().await })
    }

    pub(crate) fn query(&mut self, sql: &str, parameters: &[&dyn ToSql]) -> Vec<Row> {
        block_on(async { self.driver.query(sql, parameters).await?.into_first_result().await })
            .unwrap()
    }

    pub(crate) fn int(&mut self, sql: &str) -> i32 {
        self.batch(sql).unwrap()[0][0].get(0).unwrap()
    }

    pub(crate) fn send_batch(&mut self, status: u8, sql: &str) {
        send(&mut self.socket, 0x01, status, &[&NO_HEADERS[..], &utf16(sql)].concat());
    }
}

/// A request of one `sp_executesql` call for each batch.
pub(crate) fn calls(batches: &[&str]) -> Vec<u8> {
    let by_number_with_nvarchar = [0xFF, 0xFF, 10, 0, 0, 0, 0, 0, 0xE7, 0x40, 0x1F, 0, 0, 0, 0, 0];
    let call = |sql: &&str| {
        let text = utf16(sql);
        [&by_number_with_nvarchar[..], &(text.len() as u16).to_le_bytes(), &text].concat()
    };
    [NO_HEADERS.to_vec(), batches.iter().map(call).collect::<Vec<_>>().join(&0xFF)].concat()
}

pub(crate) const NO_HEADERS: [u8; 4] = [4, 0, 0, 0];

pub(crate) fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub(crate) fn send(socket: &mut impl Write, kind: u8, status: u8, payload: &[u8]) {
    let [high, low] = (payload.len() as u16 + 8).to_be_bytes();
    socket.write_all(&[&[kind, status, high, low, 0, 0, 1, 0], payload].concat()).unwrap();
}

/// The payload of the server's next message.
pub(crate) fn receive(socket: &mut impl Read) -> Vec<u8> {
    let (mut payload, mut header) = (Vec::new(), [0; 8]);
    while header[1] & 1 == 0 {
        socket.read_exact(&mut header).unwrap();
        socket
            .by_ref()
            .take(u64::from(u16::from_be_bytes([header[2], header[3]])) - 8)
            .read_to_end(&mut payload)
            .unwrap();
    }
    payload
}

pub(crate) fn mentions(payload: &[u8], text: &str) -> bool {
    payload.windows(2 * text.len()).any(|window| window == utf16(text))
}

pub(crate) fn is_closed(socket: &mut TcpStream) -> bool {
    socket
        .read(&mut [0])
        .map_or_else(|error| error.kind() == std::io::ErrorKind::ConnectionReset, |read| read == 0)
}

pub(crate) fn code<T>(outcome: tiberius::Result<T>) -> Option<u32> {
    outcome.err()?.code()
}
