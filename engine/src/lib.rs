//! Rowtide's storage engine: types, catalog, transactions, the log and LSM tables.
