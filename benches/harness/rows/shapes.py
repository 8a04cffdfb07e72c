"""Tables and changes unlike "orders", small and large, through each interface, beside SQLite.

One run of a program times every kind of work on one shape, size and interface, and checks each
answer against the workload. The workload crate has the shapes' sizes.
"""

import collections
import functools
import itertools

from ..bench import Row, once
from ..peers import rowtide, sqlite
from ..tables import INTERFACES, SIZES, Place

#: By the workload's name for each kind of work: ours, and its unit.
WORK = {
    "create": ("create and capture", "tables/s"),
    "writes": ("writes", "changes/s"),
    "all_changes": ("all changes", "changes/s"),
    "net_changes": ("net changes", "changes/s"),
    "scan": ("scan", "rows/s"),
    "point_reads": ("point reads", "reads/s"),
    "time_look_ups": ("time to LSN", "look-ups/s"),
    "first_query": ("open and query", "ms"),
    "first_commit": ("open and commit", "ms"),
}
USUAL = ["writes", "all_changes", "net_changes", "scan", "point_reads", "first_query"]

#: The workload's name for each, ours, and the work besides the usual.
SHAPES = [
    ("plain", "6 columns", ["time_look_ups", "first_commit"]),
    ("skewed", "skewed keys", []),
    ("insert_only", "insert-only", []),
    ("composite", "composite key", []),
    ("any_case", "case-insensitive key", []),
    ("named_index", "named index", []),
    ("wide", "200 columns", []),
    ("large_values", "100 KB values", []),
    ("many_tables", "many tables", ["create", "first_commit"]),
    ("one_row", "one-row commits", ["time_look_ups", "first_commit"]),
    ("over_budget", "over the budget", []),
]


def sample(bench, peer, **arguments):
    """The amount of each kind of work, and the contestant's samples of it."""
    amounts, samples = {}, collections.defaultdict(list)

    def run(**arguments):
        """Gives the time that counts against the patience."""
        lines = [line.split() for line in peer.shape(**arguments).splitlines()]
        for work, amount, seconds in lines:
            amounts[work] = int(amount)
            samples[work].append(float(seconds))
        return sum(float(seconds) for *_, seconds in lines)

    bench.take_turns({peer.NAME: run}, seed=bench.seed, scale=bench.scale, **arguments)
    return amounts, samples


def measure(ours, theirs, work):
    (amounts, our_samples), (_, their_samples) = ours(), theirs()
    return amounts[work], {rowtide.NAME: our_samples[work], sqlite.NAME: their_samples[work]}


def rows(bench):
    @functools.cache
    def runs(peer, **arguments):
        return once(functools.partial(sample, bench, peer, **arguments))

    for (shape, title, more), size, interface in itertools.product(SHAPES, SIZES, INTERFACES):
        kinds = [work for work in WORK if work in USUAL + more]
        same = {"shape": shape, "size": SIZES[size], "work": ",".join(kinds)}
        ours = runs(rowtide, interface=interface, **same)
        theirs = runs(sqlite, interface="shell" if interface == "shell" else "library", **same)
        for work in kinds:
            label, unit = WORK[work]
            place = Place(title, label, INTERFACES[interface], size)
            yield Row(", ".join(place), unit, functools.partial(measure, ours, theirs, work), place)
