"""Writes through T-SQL beside SQLite with triggers, and reads through T-SQL beside the Rust API."""

import functools

from .. import history, programs
from ..bench import Row, short
from ..peers import rowtide, sqlite


def measure_writes(bench, task, amount, **arguments):
    writers = {rowtide.NAME: programs.rowtide(), sqlite.NAME: programs.native("sqlite")}
    arguments = {"task": task, **bench.workload("bigint"), **arguments}
    runs = {name: functools.partial(programs.seconds, program) for name, program in writers.items()}
    return amount, bench.take_turns(runs, **arguments)


def measure_function(bench, query):
    source = bench.history("bigint")
    arguments = {"directory": source.store, "query": query, "repeats": bench.repeats}
    seconds = programs.seconds(programs.rowtide(), task="sql_functions", **arguments)
    return source.changes, {rowtide.NAME: seconds[0::2], "Rowtide's Rust API": seconds[1::2]}


def rows(bench):
    changes = bench.scaled(1_000_000, step=1_000)
    work = functools.partial(measure_writes, bench, "sql_rows", changes, changes=changes, commit_size=1_000)
    yield Row("T-SQL, prepared single-row statements, 1,000 a commit", "changes/s", work)
    count = bench.workload("bigint")["rows"]
    for name, kind in [("UPDATE", "update"), ("INSERT SELECT", "insert"), ("MERGE", "merge")]:
        work = functools.partial(measure_writes, bench, "sql_set", count, work=kind)
        yield Row(f"T-SQL, {name} of {short(count)} rows", "rows/s", work)
    for query in ["all_changes", "net_changes"]:
        name = f"T-SQL, {query.replace('_', ' ')}, {short(history.length(bench))}"
        yield Row(name, "changes/s", functools.partial(measure_function, bench, query))
