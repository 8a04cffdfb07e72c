"""Bytes on disk for each change. A peer defines `stored_bytes(history)`."""

import functools

from ..bench import KEY_KINDS, Row, contestants


def measure(bench, key):
    history = bench.history(key)
    sizes = {name: [size(history)] for name, size in contestants("stored_bytes").items()}
    return history.changes, sizes


def rows(bench):
    for key in KEY_KINDS:
        yield Row(f"Bytes a change, {key} key", "bytes", functools.partial(measure, bench, key))
