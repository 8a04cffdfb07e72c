"""The command line."""

import argparse
import pathlib
import signal
import sys
import tempfile
import time

from . import modules, report, rows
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
        description="Runs the orders workload on Rowtide and its peers, checks that their answers "
        "agree, and prints the ratios of their medians.",
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="of the workload (default: 1)")
    add("--scale", type=positive(float), default=1.0, help="1 is 1M rows and 10M changes (default)")
    add("--repeats", type=positive(int), default=3, help="timed runs of each figure (default: 3)")
    add("--patience", type=positive(float), default=8.0, metavar="SECONDS",
        help="repeat no writer once its runs add up to this (default: 8)")
    add("--only", action="append", metavar="TEXT",
        help="just the rows whose name has TEXT in it; 'shapes' gives the optional ones")
    add("--skip", action="append", default=[], metavar="TEXT", help="no row whose name has TEXT in it")
    add("--json", action="store_true", help="print every sample as JSON, instead of the table")
    add("--directory", type=pathlib.Path, default=HOME, help="where the stores go: on a real disk")
    return parser, parser.parse_args()


def choose(parser, arguments, offered):
    def matches(row, texts):
        return any(text.lower() in row.name.lower() for text in texts)

    def wanted(row):
        return matches(row, arguments.only) if arguments.only else not row.optional

    chosen = [row for row in offered if wanted(row) and not matches(row, arguments.skip)]
    if not chosen:
        parser.error("that leaves none of: " + "; ".join(row.name for row in offered))
    return chosen


def measure(bench, chosen):
    """The results, and the names of the rows that failed. `LATEST` has those so far."""
    results, failed = [], []
    for row in chosen:
        start = time.perf_counter()
        try:
            results.append(report.Result(row, row.measure()))
            print(f"{results[-1].summary()} [{time.perf_counter() - start:.0f} s]", file=sys.stderr)
        except (Exception, SystemExit) as error:
            failed.append(row.name)
            print(f"{row.name} | FAILED: {error}", file=sys.stderr)
        LATEST.write_text(report.as_json(bench, results, failed))
    return results, failed


def main():
    parser, arguments = parse_arguments()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="run-", dir=arguments.directory) as directory:
        seed, directory = arguments.seed % 2**64, pathlib.Path(directory).resolve()
        bench = Bench(seed, arguments.scale, arguments.repeats, directory, arguments.patience)
        offered = [row for module in modules(rows) for row in module.rows(bench)]
        results, failed = measure(bench, choose(parser, arguments, offered))
    print(report.as_json(bench, results, failed) if arguments.json else report.as_table(bench, results))
    if failed:
        sys.exit("benches/run: these rows failed: " + "; ".join(failed))


# As an interrupt, so that servers are stopped and files removed on the way out.
signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    main()
except KeyboardInterrupt:
    sys.exit(f"benches/run: interrupted; the rows that had ended are in {LATEST}")
