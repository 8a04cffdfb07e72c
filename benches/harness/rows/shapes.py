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


def sample(bench, **arguments):
    """For each kind of work, its amount and each contestant's samples."""
    amounts, samples = {}, collections.defaultdict(lambda: collections.defaultdict(list))

    def run(peer, **arguments):
        """Gives the time that counts against the patience."""
        lines = [line.split() for line in peer.shape(**arguments).splitlines()]
        for work, amount, seconds in lines:
            amounts[work] = int(amount)
            samples[work][peer.NAME].append(float(seconds))
        return sum(float(seconds) for *_, seconds in lines)

    runs = {peer.NAME: functools.partial(run, peer) for peer in (rowtide, sqlite)}
    bench.take_turns(runs, seed=bench.seed, scale=bench.scale, **arguments)
    return {work: (amount, dict(samples[work])) for work, amount in amounts.items()}


def rows(bench):
    for (shape, title, more), interface, size in itertools.product(SHAPES, INTERFACES, SIZES):
        # The command has no option for the budget.
        if (shape, interface) == ("over_budget", "shell"):
            continue
        kinds = [work for work in WORK if work in USUAL + more]
        arguments = {"shape": shape, "interface": interface, "size": SIZES[size], "work": ",".join(kinds)}
        samples = once(functools.partial(sample, bench, **arguments))
        for work in kinds:
            label, unit = WORK[work]
            place = Place(title, label, INTERFACES[interface], size)
            yield Row(", ".join(place), unit, lambda of=samples, work=work: of()[work], place)
