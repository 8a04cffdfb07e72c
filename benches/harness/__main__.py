"""The command line."""

import argparse
import json
import pathlib
import signal
import sys
import tempfile
import time

from . import modules, report, rows, tables
from .bench import Bench
from .programs import HOME

LATEST = HOME / "latest.json"


def positive(kind):
    def number(text):
        value = kind(text)
        if not 0 < value < float("inf"):
            raise argparse.ArgumentTypeError("must be above zero")
        return value

    return number


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="benches/run",
        description="Runs a workload on Rowtide and its peers, checks that their answers "
        "agree, and prints the ratios of their medians.",
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="of the workload (default: 1)")
    add("--scale", type=positive(float), default=1.0, help="1 is 1M rows and 10M changes (default)")
    add("--repeats", type=positive(int), default=3, help="timed runs of each figure (default: 3)")
    add("--patience", type=positive(float), metavar="SECONDS",
        help="run no program again once its samples add up to this (default: 5, or 0.5 for shapes)")
    add("--shapes", action="store_true", help="measure the other shapes, instead of orders")
    add("--only", action="append", metavar="TEXT",
        help="just the rows whose name has TEXT in it, or each of its parts between ', '")
    add("--skip", action="append", default=[], metavar="TEXT", help="none of those that TEXT would choose")
    add("--json", action="store_true", help="print every sample as JSON, instead of the table")
    add("--directory", type=pathlib.Path, default=HOME, help="where the stores go: on a real disk")
    return parser, parser.parse_args()


def choose(parser, arguments, offered):
    def matches(row, texts):
        return any(all(part in row.name.lower() for part in text.lower().split(", ")) for text in texts)

    offered = [row for row in offered if bool(row.place) == arguments.shapes]
    chosen = [row for row in offered if matches(row, arguments.only or [""]) and not matches(row, arguments.skip)]
    if not chosen:
        parser.error("that leaves none of: " + "; ".join(row.name for row in offered))
    return chosen


def measure(bench, chosen):
    """The run's results. `LATEST` has those so far."""
    run = report.new_run(bench)
    for row in chosen:
        start = time.perf_counter()
        try:
            run["rows"].append(report.result(row, *row.measure()))
            summary = " | ".join(tables.cells(run["rows"][-1])[:4])
            print(f"{summary} [{time.perf_counter() - start:.0f} s]", file=sys.stderr)
        except (Exception, SystemExit) as error:
            run["failed"].append(row.name)
            print(f"{row.name} | FAILED: {error}", file=sys.stderr)
        LATEST.write_text(json.dumps(run))
    return run


def main():
    parser, arguments = parse_arguments()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="run-", dir=arguments.directory) as directory:
        seed, directory = arguments.seed % 2**64, pathlib.Path(directory).resolve()
        patience = arguments.patience or (0.5 if arguments.shapes else 5)
        bench = Bench(seed, arguments.scale, arguments.repeats, directory, patience)
        offered = [row for module in modules(rows) for row in module.rows(bench)]
        run = measure(bench, choose(parser, arguments, offered))
    print(json.dumps(run, indent=2) if arguments.json else tables.table(run))
    if run["failed"]:
        sys.exit("benches/run: these rows failed: " + "; ".join(run["failed"]))


# As an interrupt, so that servers are stopped and files removed on the way out.
signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    main()
except KeyboardInterrupt:
    sys.exit(f"benches/run: interrupted; the rows that had ended are in {LATEST}")
