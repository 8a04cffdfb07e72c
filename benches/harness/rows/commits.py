"""Durable writes with both images captured, until all the work that they made due is done.

A peer defines `write`, `write_in_threads` or `work_off_backlog`. They take the arguments of
`measure_writes`, `measure_threads` and `measure_backlog` in the workload crate, give the seconds,
and fail unless the table and the captured rows are the workload's.
"""

import functools

from ..bench import KEY_KINDS, Row, contestants
from ..peers import disk


def rows(bench):
    def row(name, unit, runs, key, changes, **arguments):
        arguments = {"changes": changes, **bench.workload(key), **arguments}
        return Row(name, unit, lambda: (changes, bench.take_turns(runs, **arguments)))

    writers = contestants("write")
    for key in KEY_KINDS:
        name, changes = f"Durable writes, 1,000 a commit, {key} key", bench.scaled(2_000_000, step=1_000)
        # RocksDB's first sample alone can use up the usual patience.
        yield row(name, "changes/s", writers, key, changes, commit_size=1_000, patience_by=3)

    # What limits the rest is not the table's size, and a smaller one is quicker to set up.
    small = functools.partial(row, key="bigint", rows=bench.scaled(100_000))

    # The disk's syncs vary by more than the contestants do, so these get more samples.
    syncs = functools.partial(small, repeats_by=3, patience_by=3)
    runs, changes = {**writers, disk.NAME: disk.sync}, bench.scaled(10_000, step=100)
    yield syncs("Single-row durable commits, 1 thread", "commits/s", runs, changes=changes, commit_size=1)

    runs, changes = contestants("write_in_threads"), bench.scaled(80_000, step=100)
    yield syncs("Single-row durable commits, 16 threads", "commits/s", runs, changes=changes, threads=16)

    runs, changes = contestants("work_off_backlog"), bench.scaled(1_000_000, step=1_000)
    name = "Capture alone, working off a backlog"
    yield small(name, "changes/s", runs, changes=changes, repeats=bench.repeats)
