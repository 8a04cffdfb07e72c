//! What the targets for stored bytes share.
//!
//! An input is a list of edits to one file of a small, sound store, so no corpus is needed to get
//! past the headers. Fuzz builds accept any checksum, so the edits reach the decoders. The store is
//! then opened, read, written and compacted: any error will do, but no panic and no hang.

#[path = "../../rowtide/tests/main/durability/clock.rs"]
mod clock;
#[path = "../../rowtide/tests/main/durability/specimen.rs"]
mod specimen;

use std::path::Path;
use std::sync::LazyLock;

use rowtide::{Access, Options, Store, Value};

use clock::replayable;
use specimen::{Files, PATH};

static SOUND: LazyLock<Files> = LazyLock::new(|| specimen::build(&replayable(0)).unwrap());

/// Damages one of the files for which `is_target` holds, as `input` says, and uses the store.
pub fn damage(input: &[u8], is_target: impl Fn(&Path) -> bool) {
    let [choice, edits @ ..] = input else { return };
    let mut files = SOUND.clone();
    let targets = files.0.iter_mut().filter(|(path, _)| is_target(path));
    let mut targets: Vec<_> = targets.map(|(_, bytes)| bytes).collect();
    let target = usize::from(choice / 2) % targets.len();
    edit(targets[target], edits);

    let access = if choice % 2 == 0 { Access::ReadOnly } else { Access::Write };
    let options = Options { access, memory_budget_bytes: 256 << 10, ..replayable(1) };
    if let Ok(store) = Store::open_with(PATH, files.mount(options)) {
        drop((store.verify(), specimen::contents(&store)));
        if access == Access::Write {
            write(&store);
        }
    }
}

/// Each edit is a place, a length from 1 to 8, and so many new bytes.
fn edit(file: &mut [u8], mut edits: &[u8]) {
    while let [low, high, len, rest @ ..] = edits {
        let bytes;
        (bytes, edits) = rest.split_at(rest.len().min(1 + usize::from(len % 8)));
        let place = usize::from(u16::from_le_bytes([*low, *high])) % file.len();
        file[place..].iter_mut().zip(bytes).for_each(|(old, new)| *old = *new);
    }
}

fn write(store: &Store) {
    if let (Ok(orders), Ok(customers)) = (store.table("orders"), store.table("customers")) {
        drop(store.write(|tx| tx.insert(&orders, (Value::Null, 1, "new", 1))));
        drop(store.write(|tx| tx.update(&orders, 3, [("status", "sent")])));
        drop(store.write(|tx| tx.delete(&customers, "Émile")));
    }
    drop((store.flush(), store.compact(), store.close()));
}
