"""The time from a commit's return until a waiting consumer has its rows, at 1,000 commits a second.

Its yardstick is no peer, but the median of those same durable commits.
"""

import functools
import statistics
import tempfile

from .. import programs
from ..bench import Row, once
from ..peers import rowtide

YARDSTICK = "one durable commit"


def run(bench):
    """Each commit's own time, and its delay."""
    with tempfile.TemporaryDirectory(dir=bench.directory) as directory:
        arguments = {"commits": bench.scaled(5_000, step=100), **bench.workload("bigint")}
        times = programs.seconds(programs.rowtide(), task="delay", directory=directory, **arguments)
    return times[0::2], times[1::2]


def measure(runs, percentile):
    return 1, {
        rowtide.NAME: [statistics.quantiles(delays, n=100)[percentile - 1] for _, delays in runs()],
        YARDSTICK: [statistics.median(commits) for commits, _ in runs()],
    }


def rows(bench):
    runs = once(lambda: [run(bench) for _ in range(bench.repeats)])
    for name, percentile in [("median", 50), ("p99", 99)]:
        work = functools.partial(measure, runs, percentile)
        yield Row(f"Commit to consumer, 1,000 commits a second, {name}", "ms", work)
