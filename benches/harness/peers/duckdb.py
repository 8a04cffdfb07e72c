"""DuckDB on a table of its own, with all cores and no memory limit."""

import duckdb

NAME = "DuckDB"

ALL = "SELECT * FROM changes WHERE lsn BETWEEN {first} AND {last}"

# Joining back on the row id is several times faster than `arg_max` on each column.
NET = """
    WITH kept AS NOT MATERIALIZED (
        SELECT rowid AS place, * FROM changes WHERE lsn BETWEEN {first} AND {last} AND op <> 3
    ), ends AS (
        SELECT min(place * 8 + op) & 7 AS first_op, max(place) AS place, bit_or(mask) AS mask
        FROM kept GROUP BY id
    )
    SELECT first_op, ends.mask, kept.* EXCLUDE (place, lsn, mask)
    FROM kept JOIN ends USING (place)
    WHERE NOT (first_op = 2 AND op = 1)
"""


def _file(history):
    return history.directory / "changes.duckdb"


def _load(history):
    connection = duckdb.connect(_file(history))
    connection.from_arrow(history.rows()).create("changes")
    connection.execute("CHECKPOINT")
    return connection


def cursor(history):
    """A connection of the caller's own, with the table `changes`."""
    return history.loaded(_load).cursor()


def _ways(history, query, ordered, thresholds):
    """As a stream and as one table, with each of the `thresholds` for perfect hashing."""
    connection = history.loaded(_load)

    def way(fetch, threshold):
        # A cursor has a threshold of its own.
        own = cursor(history)
        own.execute(f"SET perfect_ht_threshold = {threshold}")
        return lambda: fetch(own.sql(query))

    connection.execute(f"SET preserve_insertion_order = {ordered}")
    fetches = [lambda rows: rows.to_arrow_reader(), lambda rows: rows.to_arrow_table().to_batches()]
    return [way(fetch, threshold) for fetch in fetches for threshold in thresholds]


def all_changes(history, first, last):
    return _ways(history, ALL.format(first=first, last=last), ordered=True, thresholds=[12])


def net_changes(history, first, last):
    # With the higher threshold, dense integer keys are grouped in an array.
    thresholds = [12, 23] if history.key == "bigint" else [12]
    return _ways(history, NET.format(first=first, last=last), ordered=False, thresholds=thresholds)


def stored_bytes(history):
    history.loaded(_load)
    return _file(history).stat().st_size
