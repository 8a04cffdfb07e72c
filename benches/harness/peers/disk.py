"""No store at all: the rate at which the disk syncs, which bounds one thread's commits."""

import os
import time

NAME = "Raw sync"

PAGE = 4096
PAGES = 4096


def sync(directory, changes, **_):
    """For each change, overwrites the next page of a file that was written before, and syncs it."""
    with open(directory / "log", "wb", buffering=0) as file:
        # Page by page, as the cache would otherwise hold larger pieces, and write those whole.
        for _ in range(PAGES):
            file.write(bytes(PAGE))
        os.fsync(file.fileno())
        page, start = os.urandom(PAGE), time.perf_counter()
        for number in range(changes):
            os.pwrite(file.fileno(), page, number % PAGES * PAGE)
            os.fdatasync(file.fileno())
        return time.perf_counter() - start
