//! One connection, through tiberius on the calling thread.

use std::io::{BufReader, Read, Write};

use futures_util::TryStreamExt;
use rowtide_workload::{Arguments, COLUMNS, Change, Field, Result};
use tiberius::{AuthMethod, Client, Config, EncryptionLevel, Query};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

use crate::values::{bind, field};

const LARGEST_PACKET: u32 = 32_767;
const DONE_BYTES: usize = 13;

pub struct Connection {
    runtime: Runtime,
    client: Client<Compat<TcpStream>>,
    /// The client's socket, for use between its requests.
    socket: std::net::TcpStream,
}

impl Connection {
    /// Logs in at the argument `port` on loopback, with the password in `ROWTIDE_SA_PASSWORD`.
    pub fn open() -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let mut config = Config::new();
        config.authentication(AuthMethod::sql_server("sa", std::env::var("ROWTIDE_SA_PASSWORD")?));
        config.encryption(EncryptionLevel::NotSupported);
        config.packet_size(LARGEST_PACKET);
        config.command_timeout(None);
        let address = ("127.0.0.1", Arguments::of_process().get::<u16>("port")?);
        let socket = std::net::TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        let stream = runtime.block_on(async { TcpStream::from_std(socket.try_clone()?) })?;
        let client = runtime.block_on(Client::connect(config, stream.compat_write()))?;
        Ok(Self { runtime, client, socket })
    }

    /// Streams a batch's rows.
    pub fn query(&mut self, sql: &str, mut visit: impl FnMut(&[Field])) -> Result {
        self.runtime.block_on(async {
            let mut items = self.client.simple_query(sql).await?;
            while let Some(item) = items.try_next().await? {
                if let Some(row) = item.as_row() {
                    let mut fields = [Field::Null; 4 + COLUMNS.len()];
                    fields.iter_mut().zip(row.cells()).for_each(|(to, cell)| *to = field(cell.1));
                    visit(&fields[..row.len()]);
                }
            }
            Ok(())
        })
    }

    pub fn run(&mut self, sql: &str) -> Result {
        self.query(sql, |_| ())
    }

    /// Sends a short query, and receives its whole answer without decoding the rows.
    pub fn receive(&mut self, sql: &str) -> Result {
        const HEADER_BYTES: usize = 8;
        const LAST_PACKET: u8 = 1;
        // The one header that a batch needs: no transaction, and one request outstanding.
        let mut batch = vec![22, 0, 0, 0, 18, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0];
        batch.extend(sql.encode_utf16().flat_map(u16::to_le_bytes));
        let [high, low] = u16::try_from(HEADER_BYTES + batch.len())?.to_be_bytes();
        self.socket.set_nonblocking(false)?;
        self.socket.write_all(&[&[1, LAST_PACKET, high, low, 0, 0, 1, 0], &batch[..]].concat())?;

        let mut reader = BufReader::with_capacity(1 << 18, &self.socket);
        let (mut header, mut tail) = ([0; HEADER_BYTES], Vec::new());
        while header[1] & LAST_PACKET == 0 {
            reader.read_exact(&mut header)?;
            tail.drain(..tail.len().saturating_sub(DONE_BYTES));
            let length = usize::from(u16::from_be_bytes([header[2], header[3]])) - HEADER_BYTES;
            reader.by_ref().take(length as u64).read_to_end(&mut tail)?;
        }
        self.socket.set_nonblocking(true)?;
        match tail.last_chunk::<DONE_BYTES>() {
            // A final DONE token, with a count of rows and no error.
            Some([0xFD, 0x10, 0, _, _, count @ ..]) if u64::from_le_bytes(*count) > 0 => Ok(()),
            other => Err(format!("the answer ended with {other:x?}").into()),
        }
    }

    /// Commits a change as one statement with parameters, in one round trip.
    pub fn commit_one(&mut self, change: &Change) -> Result {
        let (sql, columns) = change.statement(|number, _| format!("@P{number}"));
        let mut query = Query::new(sql);
        columns.into_iter().for_each(|column| bind(&mut query, change.row(), column));
        self.runtime.block_on(query.execute(&mut self.client))?;
        Ok(())
    }
}
