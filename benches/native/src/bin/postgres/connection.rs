//! One connection, through tokio-postgres on the calling thread.

use std::collections::HashMap;
use std::pin::pin;

use futures_util::TryStreamExt;
use rowtide_workload::{Arguments, COLUMNS, Change, Field, Result};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Config, NoTls, Row, Statement};

use crate::values::Cell;

pub struct Connection {
    runtime: Runtime,
    client: Client,
    statements: HashMap<String, Statement>,
}

impl Connection {
    /// Logs in at the argument `port` on loopback, with the password in `PGPASSWORD`.
    pub fn open() -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let mut config = Config::new();
        config.host("127.0.0.1").port(Arguments::of_process().get("port")?).user("postgres");
        config.password(std::env::var("PGPASSWORD")?);
        let (client, traffic) = runtime.block_on(config.connect(NoTls))?;
        runtime.spawn(traffic);
        Ok(Self { runtime, client, statements: HashMap::new() })
    }

    pub fn run(&self, sql: &str) -> Result {
        Ok(self.runtime.block_on(self.client.batch_execute(sql))?)
    }

    /// Streams a query's rows.
    pub fn query(&self, sql: &str, mut visit: impl FnMut(Row) -> Result) -> Result {
        self.runtime.block_on(async {
            let mut rows = pin!(self.client.query_raw(sql, [0_i32; 0]).await?);
            while let Some(row) = rows.try_next().await? {
                visit(row)?;
            }
            Ok(())
        })
    }

    pub fn copy<'a>(
        &self,
        table: &str,
        types: &[Type],
        rows: impl Iterator<Item = Vec<Field<'a>>>,
    ) -> Result {
        self.runtime.block_on(async {
            let sink = self.client.copy_in(&format!("COPY {table} FROM STDIN BINARY")).await?;
            let mut writer = pin!(BinaryCopyInWriter::new(sink, types));
            for row in rows {
                writer.as_mut().write_raw(row.into_iter().map(Cell)).await?;
            }
            writer.finish().await?;
            Ok(())
        })
    }

    /// Commits a change as one prepared statement, in one round trip.
    pub fn commit_one(&mut self, change: &Change) -> Result {
        let (sql, columns) = change.statement(|number, _| format!("${number}"));
        if !self.statements.contains_key(&sql) {
            let statement = self.runtime.block_on(self.client.prepare(&sql))?;
            self.statements.insert(sql.clone(), statement);
        }
        let cells = columns.into_iter().map(|column| Cell(change.row().field(column)));
        self.runtime.block_on(self.client.execute_raw(&self.statements[&sql], cells))?;
        Ok(())
    }
}

/// The table's columns in a row, where they come last.
pub fn fields(row: &Row) -> [Field<'_>; COLUMNS.len()] {
    std::array::from_fn(|column| row.get::<_, Cell>(row.len() - COLUMNS.len() + column).0)
}
