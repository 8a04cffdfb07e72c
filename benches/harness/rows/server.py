"""Through a server, over loopback TCP, with a password and without encryption.

A peer defines `serve(directory)`, a context manager that gives a `servers.Server`. Its client has
the tasks `login`, `threads` (the workload crate's `measure_threads`) and `delivery`
(`measure_backlog`, where the work is to fetch all the change rows, and to decode them if `decode`).
"""

import functools
import time

from ..bench import Row, contestants, short

#: The workload's changes give this many rows each, with the rows before updates.
ROWS_A_CHANGE = 1.7


def first_login(serve, directory):
    with serve(directory) as server:
        server.seconds("login")
        return time.perf_counter() - server.started


def task(serve, directory, **arguments):
    with serve(directory) as server:
        return server.seconds(directory=directory, **arguments)


def rows(bench):
    def row(name, unit, amount, run, **arguments):
        runs = {who: functools.partial(run, serve) for who, serve in contestants("serve").items()}
        return Row(f"Server, {name}", unit, lambda: (amount, bench.take_turns(runs, **arguments)))

    yield row("start to first login", "ms", 1, first_login)

    table = {**bench.workload("bigint"), "rows": bench.scaled(100_000)}
    for clients, name, commits in [(1, "1 client", 5_000), (16, "16 clients", 30_000)]:
        commits = bench.scaled(commits, step=100)
        arguments = {"task": "threads", "threads": clients, "changes": commits, **table}
        yield row(f"single-row durable commits, {name}", "commits/s", commits, task, **arguments)

    # Decoding costs tiberius more than answering costs the server, so only the first compares servers.
    for count, decode, how in [(1_000_000, "false", "received"), (200_000, "true", "decoded by its driver")]:
        count = bench.scaled(count, step=1_000)
        arguments = {"changes": round(count / ROWS_A_CHANGE), "repeats": bench.repeats, **table}
        name = f"{short(count)} change rows to one client, {how}"
        yield row(name, "rows/s", count, task, task="delivery", decode=decode, **arguments)
