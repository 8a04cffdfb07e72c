"""Tables and changes unlike "orders", beside SQLite with triggers. Only `--only shapes` runs them.

One run of a program times every step on its shape, and checks each answer against the workload.
"""

import functools

from .. import programs
from ..bench import Row
from ..peers import rowtide, sqlite

#: In the order in which `measure_shape` in the workload crate prints their seconds.
STEPS = ["writes", "net changes", "scan", "point reads", "time-to-LSN look-ups", "first query after opening"]
USUAL = STEPS[:2]

#: The workload's name for each, ours, its changes, and the steps that are reported.
SHAPES = [
    ("plain", "6 columns", 1_000_000, [*USUAL, "scan", "point reads", "first query after opening"]),
    ("skewed", "skewed keys", 1_000_000, USUAL),
    ("insert_only", "insert-only", 1_000_000, USUAL),
    ("composite", "composite key", 1_000_000, [*USUAL, "point reads"]),
    ("any_case", "case-insensitive key", 1_000_000, [*USUAL, "point reads"]),
    ("named_index", "named index", 1_000_000, USUAL),
    ("wide", "200 columns", 100_000, [*USUAL, "scan"]),
    ("large", "100 KB values", 5_000, [*USUAL, "scan"]),
    ("many_tables", "1,000 tables", 1_000_000, [*USUAL, "first query after opening"]),
    ("one_row", "one-row commits", 200_000, [*USUAL, "time-to-LSN look-ups", "first query after opening"]),
]


def rows(bench):
    @functools.cache
    def steps(**arguments):
        """Each contestant's samples of each step."""
        found = {rowtide.NAME: [], sqlite.NAME: []}

        def run(who, program, **arguments):
            found[who].append(programs.seconds(program, task="shape", seed=bench.seed, **arguments))
            return sum(found[who][-1])

        drivers = zip(found, [programs.rowtide(), programs.native("shapes")])
        bench.take_turns({who: functools.partial(run, who, program) for who, program in drivers}, **arguments)
        return {who: dict(zip(STEPS, map(list, zip(*runs)))) for who, runs in found.items()}

    def measure(step, amount, **arguments):
        return amount, {who: samples[step] for who, samples in steps(**arguments).items()}

    for shape, title, changes, reported in SHAPES:
        changes = bench.scaled(changes, step=50)
        count = changes // 2
        units = [("changes/s", changes)] * 2 + [("ms", 1), ("reads/s", count), ("look-ups/s", count), ("ms", 1)]
        for step, (unit, amount) in zip(STEPS, units):
            if step in reported:
                work = functools.partial(measure, step, amount, shape=shape, rows=count, changes=changes)
                yield Row(f"Shapes, {title}, {step}", unit, work, optional=True)
