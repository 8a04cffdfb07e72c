//! Proves that no two rows of an operator agree in some columns.

use super::seek::key_parts;
use crate::plan::{Key, Node, Step};

/// Whether any two rows differ in one of `keys`, under its collation. `false` if it is not certain.
pub(crate) fn is_unique(mut node: &Node, keys: &[Key]) -> bool {
    loop {
        match node {
            Node::Table(scan) => {
                let mut unique = scan.table.indexes().iter().filter(|index| index.kind.is_unique());
                return unique.any(|index| {
                    key_parts(&scan.table, index, scan.first).iter().all(|part| {
                        keys.iter()
                            .any(|key| key.slot == part.slot && part.orders_by(key.collation))
                    })
                });
            }
            Node::Pipe(_, Step::Group(own, _) | Step::Distinct(own)) => {
                let is_same = |left: &Key, right: &Key| {
                    (left.slot, left.collation) == (right.slot, right.collation)
                };
                return own.iter().all(|own| keys.iter().any(|key| is_same(own, key)));
            }
            // No other step gives a row twice.
            Node::Pipe(input, _) => node = input,
            _ => return false,
        }
    }
}
