"""All changes and net changes, as Arrow, from a warm cache.

A peer defines `all_changes(history, first, last)` and `net_changes(history, first, last)`, for
LSNs. Each gives a list of ways to run the query, and the fastest way counts. A way is a function
that gives Arrow batches.
"""

import collections
import functools
import statistics

from .. import answers, history
from ..bench import KEY_KINDS, Row, contestants, short, timed
from ..peers import rowtide

#: Short reads are timed at this many places in the history.
PLACES = 7


def time_peer(bench, ways_by_range):
    def drain(way):
        return timed(lambda: collections.deque(way(), maxlen=0))

    def samples(same_way):
        rounds = [drain(way) for _ in range(1 + bench.repeats) for way in same_way]
        return rounds[len(same_way) :]

    return min(map(samples, zip(*ways_by_range)), key=statistics.median)


def measure(bench, name, query, key, changes):
    source = bench.history(key)
    spans = source.spans(changes, PLACES)
    ranges = [(commits[0][0], commits[-1][0]) for commits in spans]
    samples = {rowtide.NAME: rowtide.time_reads(source, query, ranges, bench.repeats)}
    digests = {rowtide.NAME: answers.digest(query, rowtide.answer(source, query, ranges[0]))}
    for peer, ways in contestants(query).items():
        ways_by_range = [ways(source, first, last) for first, last in ranges]
        samples[peer] = time_peer(bench, ways_by_range)
        for number, way in enumerate(ways_by_range[0], start=1):
            digests[f"{peer} (way {number})"] = answers.digest(query, way())
    answers.check(name, digests)
    return (sum(count for _, count in spans[0]) if query == "all_changes" else changes), samples


def rows(bench):
    whole = history.length(bench)
    for query, unit, sizes in [
        ("all_changes", "rows/s", [whole, 10_000]),
        ("net_changes", "changes/s", [whole, max(whole // 10, 10_000), 10_000]),
    ]:
        for changes in dict.fromkeys(sizes):
            for key in KEY_KINDS:
                name = f"{query.replace('_', ' ').capitalize()}, {short(changes)}, {key} key"
                work = functools.partial(measure, bench, name, query, key, changes)
                yield Row(name, unit if changes > 10_000 else "ms", work)
