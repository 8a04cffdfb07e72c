"""One history of changes, in a Rowtide store and as an Arrow file for the peers to load."""

import sys

import pyarrow as pa

from . import programs

COMMIT_SIZE = 1_000


def length(bench):
    """The changes of a run's histories."""
    return bench.scaled(10_000_000, step=10 * COMMIT_SIZE)


class History:
    def __init__(self, bench, key):
        self.key = key
        self.changes = length(bench)
        self.directory = bench.directory / key
        self.store = self.directory / "rowtide"
        self.store.mkdir(parents=True)
        #: For each commit, its LSN and its count of change rows.
        self.commits = []
        self._file = self.directory / "changes.arrows"
        self._loaded = {}

        print(f"writing {self.changes:,} changes with {key} keys", file=sys.stderr)
        arguments = {"changes": self.changes, "commit_size": COMMIT_SIZE, **bench.workload(key)}
        with programs.stream(
            programs.rowtide(), task="history", directory=self.store, **arguments
        ) as source:
            fields = [(f.name, pa.string() if f.type == pa.string_view() else f.type) for f in source.schema]
            schema, options = pa.schema(fields), pa.ipc.IpcWriteOptions(compression="lz4")
            with pa.ipc.new_stream(self._file, schema, options=options) as copy:
                for batch in source:
                    self.commits.append((batch["lsn"][0].as_py(), batch.num_rows))
                    copy.write(batch.cast(schema))

    def rows(self):
        """The change rows in order: `lsn`, `op` (1 to 4), `mask`, and the table's columns."""
        return pa.ipc.open_stream(self._file)

    def loaded(self, load, *arguments):
        """`load(self, *arguments)`, called once: a peer's own copy of the changes."""
        if (load, arguments) not in self._loaded:
            self._loaded[load, arguments] = load(self, *arguments)
        return self._loaded[load, arguments]

    def spans(self, changes, most):
        """Up to `most` ranges of so many changes, spread over the history, as lists of commits."""
        commits = changes // COMMIT_SIZE
        count = min(most, len(self.commits) // commits)
        stride = len(self.commits) // count
        starts = (stride * at + (stride - commits) // 2 for at in range(count))
        return [self.commits[start : start + commits] for start in starts]
