// RocksDB's settings, and the calls that database.rs makes. Any error ends the process.

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/memtablerep.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>

#include <cstdio>
#include <cstdlib>

using namespace rocksdb;

struct Database {
  std::unique_ptr<DB> db;
  // The table's rows, and the change records.
  std::vector<ColumnFamilyHandle*> families;
};

struct Session {
  Database* database;
  WriteBatch batch;
  std::vector<PinnableSlice> values;
  std::vector<Status> statuses;
};

static void check(const Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "RocksDB: %s\n", status.ToString().c_str());
  std::exit(1);
}

extern "C" {

Database* database_open(const Slice* path) {
  BlockBasedTableOptions table;
  table.block_cache = NewLRUCache(4ull << 30);
  table.filter_policy.reset(NewBloomFilterPolicy(10));
  table.data_block_index_type = BlockBasedTableOptions::kDataBlockBinaryAndHash;
  table.prepopulate_block_cache = BlockBasedTableOptions::PrepopulateBlockCache::kFlushOnly;

  // The memtables are so large that no flush falls due while the clock runs.
  ColumnFamilyOptions changes;
  changes.table_factory.reset(NewBlockBasedTableFactory(table));
  changes.compression = kNoCompression;
  changes.write_buffer_size = 2ull << 30;
  ColumnFamilyOptions rows = changes;
  rows.prefix_extractor.reset(NewNoopTransform());
  rows.memtable_factory.reset(NewHashLinkListRepFactory(4'000'000));

  DBOptions options;
  options.create_if_missing = options.create_missing_column_families = true;
  options.recycle_log_file_num = 4;
  options.allow_concurrent_memtable_write = false;  // The hash memtable has one writer.
  // A waiting writer that spins takes the core of the one that it waits for.
  options.enable_write_thread_adaptive_yield = false;

  auto* database = new Database;
  check(DB::Open(options, path->ToString(), {{kDefaultColumnFamilyName, rows}, {"changes", changes}},
                 &database->families, &database->db));
  return database;
}

// Flushes the rows, and leaves the log in a recycled file with room for `log_bytes`: an overwrite
// syncs faster than an append, and a long-running database does little else.
void database_warm(Database* database, size_t log_bytes) {
  DB& db = *database->db;
  const std::string filler(1 << 20, 'x');
  for (size_t written = 0; written < log_bytes; written += filler.size()) {
    WriteBatch batch;
    check(batch.PutLogData(filler));
    check(db.Write({}, &batch));
  }
  check(db.SyncWAL());
  // The first flush retires the long file, and the second takes it up again.
  for (int round = 0; round < 2; round++) {
    check(db.Delete({}, "no such key"));
    check(db.Flush({}));
  }
}

void database_settle(Database* database) { check(database->db->WaitForCompact({})); }

void database_scan(Database* database, size_t family, void (*visit)(void*, const Slice*), void* context) {
  ReadOptions options;
  options.total_order_seek = true;
  std::unique_ptr<Iterator> at(database->db->NewIterator(options, database->families[family]));
  for (at->SeekToFirst(); at->Valid(); at->Next()) {
    const Slice value = at->value();
    visit(context, &value);
  }
  check(at->status());
}

Session* session_open(Database* database) { return new Session{database, WriteBatch(), {}, {}}; }

// The rows of sorted keys, each empty if there is none. They stay valid until the next call.
void session_get(Session* session, const Slice* keys, size_t count, Slice* rows) {
  if (session->values.size() < count) session->values.resize(count);
  session->statuses.resize(count);
  for (auto& value : session->values) value.Reset();
  Database& database = *session->database;
  database.db->MultiGet({}, database.families[0], count, keys, session->values.data(),
                        session->statuses.data(), true);
  for (size_t at = 0; at < count; at++) {
    const bool absent = session->statuses[at].IsNotFound();
    if (!absent) check(session->statuses[at]);
    rows[at] = absent ? Slice() : session->values[at];
  }
}

// An empty value deletes the key.
void session_put(Session* session, size_t family, const Slice* key, const Slice* value) {
  auto* handle = session->database->families[family];
  check(value->empty() ? session->batch.Delete(handle, *key) : session->batch.Put(handle, *key, *value));
}

void session_commit(Session* session) {
  WriteOptions options;
  options.sync = true;
  check(session->database->db->Write(options, &session->batch));
  session->batch.Clear();
}
}
