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
#: A way that takes more than this many times as long as another will not be the fastest.
NEAR = 1.25


def fastest(bench, ways_by_range):
    """The way that counts, for the first range, and its samples.

    Every way gets a round to warm up and a timed one. Only those near the best get the others."""

    def one_round(way):
        return [timed(lambda: collections.deque(for_range(), maxlen=0)) for for_range in way]

    samples, warming = {}, {}
    for way in zip(*ways_by_range):
        warming[way], samples[way] = one_round(way), one_round(way)
    # A way is dropped only if it was slow both times.
    least = {way: min(map(statistics.median, (warming[way], samples[way]))) for way in samples}
    near = [way for way in samples if least[way] <= NEAR * min(least.values())]
    for way in near:
        for _ in range(bench.repeats - 1):
            samples[way] += one_round(way)
    best = min(near, key=lambda way: statistics.median(samples[way]))
    return best[0], samples[best]


def measure(bench, name, query, key, changes):
    source = bench.history(key)
    spans = source.spans(changes, PLACES)
    ranges = [(commits[0][0], commits[-1][0]) for commits in spans]
    samples = {rowtide.NAME: rowtide.time_reads(source, query, ranges, bench.repeats)}
    digests = {rowtide.NAME: answers.digest(query, rowtide.answer(source, query, ranges[0]))}
    for peer, ways in contestants(query).items():
        way, samples[peer] = fastest(bench, [ways(source, first, last) for first, last in ranges])
        digests[peer] = answers.digest(query, way())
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
