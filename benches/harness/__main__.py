"""The command line."""

import argparse
import pathlib
import subprocess
import sys
import tempfile

from . import modules, report, rows
from .bench import Bench
from .programs import HOME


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
    add("--only", action="append", metavar="TEXT", help="just the rows whose name has TEXT in it")
    add("--json", action="store_true", help="print every sample as JSON, instead of the table")
    add("--directory", type=pathlib.Path, default=HOME, help="where the stores go: on a real disk")
    return parser, parser.parse_args()


def main():
    parser, arguments = parse_arguments()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="run-", dir=arguments.directory) as directory:
        seed = arguments.seed % 2**64
        bench = Bench(seed, arguments.scale, arguments.repeats, pathlib.Path(directory))
        wanted = [text.lower() for text in arguments.only or [""]]
        offered = [row for module in modules(rows) for row in module.rows(bench)]
        chosen = [row for row in offered if any(text in row.name.lower() for text in wanted)]
        if not chosen:
            parser.error("--only matches none of: " + "; ".join(row.name for row in offered))
        results = []
        for row in chosen:
            results.append(report.Result(row, row.measure()))
            print(results[-1].summary(), file=sys.stderr)
    print(report.as_json(bench, results) if arguments.json else report.as_table(bench, results))


try:
    main()
except subprocess.CalledProcessError as error:
    sys.exit(f"benches/run: {error}")
