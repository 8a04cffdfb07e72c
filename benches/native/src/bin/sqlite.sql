-- Every commit is synced. The cache holds the whole database, and checkpoints are rare.
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -4194304;
PRAGMA wal_autocheckpoint = 100000;
