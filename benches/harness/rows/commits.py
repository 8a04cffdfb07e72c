"""Durable writes with both images captured, until all the work that they made due is done.

A peer defines `write(**arguments)`, which takes those of `measure_writes` in the workload crate,
gives the seconds, and fails unless its table and its captured rows are the workload's.
"""

import functools
import tempfile

from ..bench import KEY_KINDS, Row, contestants


def measure(bench, key, changes, commit_size):
    arguments = {"changes": changes, "commit_size": commit_size, **bench.workload(key)}
    writers = contestants("write")
    samples = {name: [] for name in writers}
    # Taking turns spreads the disk's moods over all of them.
    for _ in range(bench.repeats):
        for name, write in writers.items():
            with tempfile.TemporaryDirectory(dir=bench.directory) as directory:
                samples[name].append(write(directory=directory, **arguments))
    return changes, samples


def rows(bench):
    for key in KEY_KINDS:
        work = functools.partial(measure, bench, key, bench.scaled(2_000_000, step=1_000), 1_000)
        yield Row(f"Durable writes, 1,000 a commit, {key} key", "changes/s", work)
    work = functools.partial(measure, bench, "bigint", bench.scaled(20_000, step=100), 1)
    yield Row("Durable writes, 1 a commit, bigint key", "commits/s", work)
