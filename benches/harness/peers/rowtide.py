"""Rowtide, with default settings. Its reads are timed inside its own process."""

import contextlib
import os
import secrets

import polars as pl

from .. import programs, servers

NAME = "Rowtide"


def write(**arguments):
    return programs.seconds(programs.rowtide(), task="writes", **arguments)


def write_in_threads(**arguments):
    return programs.seconds(programs.rowtide(), task="threads", **arguments)


def work_off_backlog(**arguments):
    return programs.seconds(programs.rowtide(), task="backlog", **arguments)


def shape(**arguments):
    return programs.output(programs.rowtide(), task="shape", program=programs.command(), **arguments)


@contextlib.contextmanager
def serve(directory):
    """`rowtide serve` on a store that it has to create."""
    os.environ["ROWTIDE_SA_PASSWORD"] = secrets.token_urlsafe()
    client, port = programs.native("tds"), servers.free_port()
    command = [programs.command(), "serve", directory / "store", "--listen", f"127.0.0.1:{port}"]
    with servers.running(command, ready="listening on") as started:
        yield servers.Server(client, port, started)


def _reading(history, query, ranges):
    text = ",".join(f"{first}-{last}" for first, last in ranges)
    return {"directory": history.store, "query": query, "ranges": text}


def time_reads(history, query, ranges, repeats):
    arguments = _reading(history, query, ranges)
    return programs.seconds(programs.rowtide(), task="reads", repeats=repeats, **arguments)


def answer(history, query, lsns):
    """The query's batches, with the peers' names and types for SQL Server's columns."""
    arguments = _reading(history, query, [lsns])
    with programs.stream(programs.rowtide(), task="answer", **arguments) as batches:
        for batch in batches:
            yield pl.DataFrame(batch).with_columns(
                lsn=pl.col("__$start_lsn").bin.slice(2).bin.reinterpret(dtype=pl.Int64, endianness="big"),
                op="__$operation",
                mask=pl.col("__$update_mask").bin.reinterpret(dtype=pl.UInt8),
            )


def stored_bytes(history):
    """All but the tables and the log: the changes, the commit index, and the catalog."""
    files = [file for file in history.store.rglob("*") if file.is_file()]
    return sum(file.stat().st_size for file in files if file.parent.name not in ("tables", "log"))
