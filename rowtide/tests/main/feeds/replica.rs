//! A consumer that copies its tables into a second store, exactly once: each batch and its cursor
//! go in one transaction, and a change that does not fit the copy is an error.

use rowtide::feed::{Batch, Cursor, Event, Shape};
use rowtide::{
    Alter, ColumnDef, EngineError, Error, Isolation, Scan, Store, Table, TableDef, Transaction,
    Value,
};

const PLACE: (&str, &str) = ("replica", "cursor");

pub(super) fn cursor(copy: &Store) -> Option<Cursor> {
    let catalog = copy.catalog();
    Some(str::from_utf8(catalog.entry(PLACE.0, PLACE.1)?.value()).unwrap().parse().unwrap())
}

pub(super) fn load(copy: &Store, batch: &Batch) {
    let loaded = copy.write_with(Isolation::Serializable, |tx| {
        batch.events().iter().try_for_each(|event| apply(tx, event))?;
        tx.put_entry(PLACE.0, PLACE.1, batch.cursor().to_string().as_bytes());
        Ok::<_, Error>(())
    });
    loaded.unwrap();
}

fn apply(tx: &mut Transaction, event: &Event) -> Result<(), Error> {
    match event {
        Event::Reset(_) => {
            let tables = Vec::from_iter(tx.catalog().tables().cloned());
            tables.iter().try_for_each(|table| tx.drop_table(table))?;
        }
        Event::Schema(shape) => reshape(tx, shape)?,
        Event::Snapshot(rows) | Event::Changes(rows) => {
            let table = tx.catalog().table(rows.shape().table()).unwrap().clone();
            let live = |row: &[Value]| -> Vec<Value<'static>> {
                let cells =
                    row.iter().zip(rows.shape().columns()).filter(|(_, column)| !column.dropped);
                cells.map(|(value, _)| value.clone().into_owned()).collect()
            };
            for change in rows.changes()? {
                if let Some(old) = change.before.as_deref().map(live) {
                    assert_eq!(
                        tx.get(&table, &old[..1])?.expect("the old row is there").values()?,
                        old
                    );
                    tx.delete(&table, &old[..1])?;
                }
                change.after.as_deref().map(|new| tx.insert(&table, live(new))).transpose()?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The copy names its columns by their ids, so that a rename is nothing to it.
fn reshape(tx: &mut Transaction, shape: &Shape) -> Result<(), Error> {
    let name = |id: rowtide::ColumnId| format!("c{}", id.get());
    if tx.catalog().table(shape.table()).is_none() {
        let key = &shape.columns()[0];
        tx.create_table(
            TableDef::new(shape.table().clone())
                .column(name(key.id), key.ty)
                .primary_key([name(key.id)]),
        )?;
    }
    for column in &shape.columns()[1..] {
        let (table, name) = (tx.catalog().table(shape.table()).unwrap().clone(), name(column.id));
        let alter =
            match (table.column_position(&name).map(|at| table.columns()[at].ty), column.dropped) {
                (None, false) => Alter::AddColumn {
                    column: ColumnDef::new(name, column.ty),
                    fill: shape.fill(column)?.into_owned(),
                },
                (Some(_), true) => Alter::DropColumn(name),
                (Some(ty), false) if ty != column.ty => Alter::AlterColumn {
                    name,
                    ty: column.ty,
                    nullable: true,
                    collation: column.collation,
                },
                _ => continue,
            };
        tx.alter_table(&table, alter)?;
    }
    Ok(())
}

pub(super) fn rows(store: &Store, table: &Table) -> Vec<Vec<Value<'static>>> {
    let values = |row: Result<rowtide::Row, EngineError>| {
        row.unwrap().values().unwrap().into_iter().map(Value::into_owned).collect()
    };
    store.snapshot().scan(table, Scan::all()).unwrap().map(values).collect()
}
