//! A client of `rowtide serve`, through tiberius on the calling thread. Keys are bigints.

use std::hint::black_box;
use std::io::{BufReader, Read, Write};
use std::path::Path;

use futures_util::TryStreamExt;
use rowtide_workload::{
    Arguments, Backlog, COLUMNS, Change, Field, KeyKind, Order, PRICE, QUANTITY, Result,
    SharedWriter, UPDATED_AT, Writer, measure_backlog, measure_threads,
};
use tiberius::numeric::Numeric;
use tiberius::time::{Date, DateTime2, Time};
use tiberius::{AuthMethod, Client, ColumnData, Config, EncryptionLevel, Query};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

const MICROSECONDS_A_DAY: i64 = 86_400_000_000;
/// From the year 1, where TDS counts from, to 1970.
const EPOCH_DAYS: i64 = 719_162;
const LARGEST_PACKET: u32 = 32_767;
const DONE_BYTES: usize = 13;
const LOAD_COMMIT_ROWS: usize = 1_000;

const TABLE: &str = "
    CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint NOT NULL,
        status varchar(40) NOT NULL, quantity int NOT NULL, price decimal(9, 2) NOT NULL,
        updated_at datetime2(6) NOT NULL, sku varchar(40) NOT NULL, note varchar(40) NULL)";

const CAPTURE: &str = "
    EXEC sys.sp_cdc_enable_db;
    EXEC sys.sp_cdc_enable_table 'dbo', 'orders', @role_name = NULL";

const ALL_CHANGES: &str = "
    SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_orders(
        sys.fn_cdc_get_min_lsn('dbo_orders'), sys.fn_cdc_get_max_lsn(), 'all update old')";

fn bind<'a>(query: &mut Query<'a>, row: &'a Order, column: usize) {
    match (row.field(column), column) {
        (Field::Null, _) => query.bind(None::<&str>),
        (Field::Text(text), _) => query.bind(text),
        (Field::Int(number), QUANTITY) => query.bind(number as i32),
        (Field::Int(cents), PRICE) => query.bind(Numeric::new_with_scale(cents.into(), 2)),
        (Field::Int(time), UPDATED_AT) => query.bind(Timestamp(time)),
        (Field::Int(number), _) => query.bind(number),
    }
}

/// Microseconds since 1970.
struct Timestamp(i64);

impl<'a> tiberius::IntoSql<'a> for Timestamp {
    fn into_sql(self) -> ColumnData<'a> {
        let date = Date::new((self.0 / MICROSECONDS_A_DAY + EPOCH_DAYS) as u32);
        let time = Time::new((self.0 % MICROSECONDS_A_DAY * 10) as u64, 7);
        ColumnData::DateTime2(Some(DateTime2::new(date, time)))
    }
}

/// A value as T-SQL. The workload's text has no quotes.
fn literal(row: &Order, column: usize) -> String {
    match (row.field(column), column) {
        (Field::Null, _) => "NULL".into(),
        (Field::Text(text), _) => format!("'{text}'"),
        (Field::Int(cents), PRICE) => format!("{}.{:02}", cents / 100, cents % 100),
        (Field::Int(time), UPDATED_AT) => format!(
            "DATEADD(mcs, {}, DATEADD(s, {}, CAST('1970-01-01' AS datetime2(6))))",
            time % 1_000_000,
            time / 1_000_000
        ),
        (Field::Int(number), _) => number.to_string(),
    }
}

fn field<'a>(value: &'a ColumnData) -> Field<'a> {
    match value {
        ColumnData::I64(Some(number)) => Field::Int(*number),
        ColumnData::I32(Some(number)) => Field::Int((*number).into()),
        ColumnData::String(Some(text)) => Field::Text(text),
        ColumnData::Numeric(Some(price)) => Field::Int(price.value() as i64),
        ColumnData::DateTime2(Some(at)) => {
            let days = i64::from(at.date().days()) - EPOCH_DAYS;
            Field::Int(days * MICROSECONDS_A_DAY + at.time().increments() as i64)
        }
        _ => Field::Null,
    }
}

struct Connection {
    runtime: Runtime,
    client: Client<Compat<TcpStream>>,
    /// The client's socket, for use between its requests.
    socket: std::net::TcpStream,
}

impl Connection {
    /// Logs in at the argument `port` on loopback, with the password in `ROWTIDE_SA_PASSWORD`.
    fn open() -> Result<Self> {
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
    fn query(&mut self, sql: &str, mut visit: impl FnMut(&[Field])) -> Result {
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

    fn run(&mut self, sql: &str) -> Result {
        self.query(sql, |_| ())
    }

    /// Sends a short query, and receives its whole answer without decoding the rows.
    fn receive(&mut self, sql: &str) -> Result {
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
    fn commit_one(&mut self, change: &Change) -> Result {
        let (sql, columns) = change.statement(|number, _| format!("@P{number}"));
        let mut query = Query::new(sql);
        columns.into_iter().for_each(|column| bind(&mut query, change.row(), column));
        self.runtime.block_on(query.execute(&mut self.client))?;
        Ok(())
    }
}

impl Writer for Connection {
    fn load(_: &Path, _: KeyKind, rows: &[Order]) -> Result<Self> {
        let mut connection = Self::open()?;
        connection.run(TABLE)?;
        for rows in rows.chunks(LOAD_COMMIT_ROWS) {
            connection.commit(&Vec::from_iter(rows.iter().copied().map(Change::Insert)))?;
        }
        connection.run(CAPTURE)?;
        Ok(connection)
    }

    /// Commits of many changes only set the scene, so they go as one batch of plain statements.
    fn commit(&mut self, changes: &[Change]) -> Result {
        let statement = |change: &Change| change.statement(|_, at| literal(change.row(), at)).0;
        let statements = Vec::from_iter(changes.iter().map(statement)).join(";\n");
        self.run(&format!("BEGIN TRAN; {statements}; COMMIT"))
    }

    /// The newest LSN is not known until capture has caught up.
    fn settle(&mut self) -> Result {
        self.run("SELECT sys.fn_cdc_get_max_lsn()")
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        self.query("SELECT * FROM orders", visit)
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        self.query(ALL_CHANGES, |fields| {
            if let [_, _, Field::Int(operation), _, row @ ..] = fields {
                visit(*operation as u8, row);
            }
        })
    }
}

impl SharedWriter for Connection {
    fn client(&self) -> Result<impl FnMut(&[Change]) -> Result + Send> {
        let mut connection = Self::open()?;
        Ok(move |changes: &[Change]| changes.iter().try_for_each(|one| connection.commit_one(one)))
    }
}

impl Backlog for Connection {
    fn work_off(&mut self) -> Result {
        if Arguments::of_process().get("decode")? {
            self.visit_changes(&mut |_, fields| _ = black_box(fields))
        } else {
            self.receive(ALL_CHANGES)
        }
    }
}

fn main() -> Result {
    let arguments = Arguments::of_process();
    match arguments.get::<String>("task")?.as_str() {
        "login" => Connection::open()?.run("SELECT 1"),
        "threads" => measure_threads::<Connection>(&arguments),
        "delivery" => measure_backlog::<Connection>(&arguments),
        other => Err(format!("there is no task {other:?}").into()),
    }
}
