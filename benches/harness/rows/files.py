"""Files in and out through the `rowtide` command, process and all, beside DuckDB in this process.

The first result of each is read back by DuckDB, and the two must hold the same rows.
"""

import functools
import subprocess
import tempfile

import duckdb
import polars as pl

from .. import answers, history, programs
from ..bench import Row, short, timed
from ..peers import duckdb as peer
from ..peers import rowtide

TYPES = ["BIGINT", "BIGINT", "TEXT", "INTEGER", "DECIMAL(9, 2)", "TIMESTAMP", "TEXT", "TEXT"]
COLUMNS = dict(zip(answers.COLUMNS, TYPES))
CHANGE_COLUMNS = ["__$start_lsn", "__$seqval", "__$operation", "__$update_mask"]

# The all-changes function's columns. A commit's operations have the numbers just below its LSN.
CHANGES = f"""
    CREATE TEMPORARY TABLE exported AS
    WITH numbered AS (
        SELECT rowid AS place, *, lsn - {history.COMMIT_SIZE} - (op <> 3)::INT
            + count(*) FILTER (op <> 3) OVER (PARTITION BY lsn ORDER BY rowid) AS seqval
        FROM changes WHERE lsn BETWEEN {{first}} AND {{last}}
    )
    SELECT {{binary}}(printf('%020X', lsn)) AS "__$start_lsn",
        {{binary}}(printf('%020X', seqval)) AS "__$seqval", op::INT AS "__$operation",
        {{binary}}(printf('%02X', mask)) AS "__$update_mask", {", ".join(COLUMNS)}
    FROM numbered ORDER BY place
"""


def call(*arguments):
    done = subprocess.run([programs.command(), *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"rowtide {arguments[0]}: {done.stderr}")


def digest(connection, source, *more):
    """The count and a hash of the rows' `COLUMNS`, and of `more` expressions."""
    values = ", ".join([*more, *(f"{name}::{kind}" for name, kind in COLUMNS.items())])
    query = f"SELECT count(*), sum(hashed) FROM (SELECT hash({values}) AS hashed FROM {source})"
    return connection.sql(query).fetchall()[0]


def write_csv(source, path, size):
    """At least `size` bytes of the history's rows, under new keys. Gives their count."""
    count = 0
    with open(path, "wb", buffering=0) as file:
        while file.tell() < size:
            for batch in source.rows():
                frame = pl.DataFrame(batch).select(answers.COLUMNS[1:]).with_row_index("id", count + 1)
                frame.write_csv(file, include_header=count == 0)
                count += frame.height
                if file.tell() >= size:
                    break
    return count


def measure_import(bench, name, size):
    digests = {}

    def ours(directory, file):
        store, copy = directory / "store", directory / "copy.parquet"
        seconds = timed(lambda: call("import", store, "orders", file, "--key", "id"))
        if rowtide.NAME not in digests:
            call("changes", store, "orders", "-o", copy)
            digests[rowtide.NAME] = digest(duckdb, f"'{copy}'")
        return seconds

    def theirs(directory, file):
        columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
        load = f"CREATE TABLE orders ({columns}, PRIMARY KEY (id)); COPY orders FROM '{file}'; CHECKPOINT"
        with duckdb.connect(directory / "orders.duckdb") as connection:
            seconds = timed(lambda: connection.execute(load))
            if peer.NAME not in digests:
                digests[peer.NAME] = digest(connection, "orders")
        return seconds

    programs.command()
    with tempfile.NamedTemporaryFile(dir=bench.directory, suffix=".csv") as file:
        count = write_csv(bench.history("bigint"), file.name, size)
        samples = bench.take_turns({rowtide.NAME: ours, peer.NAME: theirs}, file=file.name)
    answers.check(name, digests)
    return count, samples


def measure_changes(bench, name, changes, extension):
    source = bench.history("bigint")
    [commits] = source.spans(changes, 1)
    first, last = commits[0][0], commits[-1][0]
    # DuckDB is spared turning the binary columns into hex, which its table has ready.
    connection = peer.cursor(source)
    connection.execute("SET preserve_insertion_order = true")
    binary = "'0x' || " if extension == "csv" else "unhex"
    connection.execute(CHANGES.format(first=first, last=last, binary=binary))
    digests = {}

    def sample(who, write, directory):
        file = directory / f"changes.{extension}"
        seconds = timed(lambda: write(file))
        if who not in digests:
            reader = f"read_csv('{file}', all_varchar = true)" if extension == "csv" else f"'{file}'"
            leading = [f'"{column}"::TEXT' for column in CHANGE_COLUMNS]
            digests[who] = digest(connection, reader, "row_number() OVER ()", *leading)
        return seconds

    arguments = ["--option", "all update old", "--from", f"0x{first:020X}", "--to", f"0x{last:020X}"]
    writers = {
        rowtide.NAME: lambda file: call("changes", source.store, "orders", *arguments, "-o", file),
        peer.NAME: lambda file: connection.execute(f"COPY exported TO '{file}'"),
    }
    with connection:
        runs = {who: functools.partial(sample, who, write) for who, write in writers.items()}
        samples = bench.take_turns(runs)
    answers.check(name, digests)
    return sum(count for _, count in commits), samples


def rows(bench):
    megabytes = bench.scaled(1_000)
    size = f"{megabytes / 1_000:g} GB" if megabytes >= 1_000 else f"{megabytes} MB"
    name = f"Command line, import of a {size} CSV"
    yield Row(name, "rows/s", functools.partial(measure_import, bench, name, megabytes * 1_000_000))
    changes = history.length(bench) // 5
    for kind in ["CSV", "Parquet"]:
        name = f"Command line, {short(changes)} changes to {kind}"
        yield Row(name, "rows/s", functools.partial(measure_changes, bench, name, changes, kind.lower()))
