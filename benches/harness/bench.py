"""What the rows of one run share."""

import concurrent.futures
import dataclasses
import pathlib
import tempfile
import time
from collections.abc import Callable

from . import modules, peers
from .history import History
from .tables import Place

KEY_KINDS = ["bigint", "text"]


@dataclasses.dataclass(frozen=True)
class Row:
    """One line of the table."""

    name: str
    #: "changes/s" and the like for samples in seconds; "bytes" for samples in bytes.
    unit: str
    #: Gives the amount of work in a sample, and each contestant's samples by its name.
    measure: Callable[[], tuple[int, dict[str, list[float]]]]
    #: Only the rows of `--shapes` have one.
    place: Place | None = None


@dataclasses.dataclass
class Bench:
    seed: int
    scale: float
    repeats: int
    directory: pathlib.Path
    #: A contestant whose samples add up to this many seconds is not run again.
    patience: float
    _histories: dict = dataclasses.field(default_factory=dict)

    def scaled(self, count, step=1):
        """`count` at this run's scale, as a positive multiple of `step`."""
        return max(1, round(count * self.scale / step)) * step

    def workload(self, key):
        """The arguments that give every program the same table."""
        return {"seed": self.seed, "key": key, "rows": self.scaled(1_000_000)}

    def history(self, key):
        """The history for reads, written when it is first asked for."""
        if key not in self._histories:
            self._histories[key] = History(self, key)
        return self._histories[key]

    def take_turns(self, runs, *, repeats_by=1, patience_by=1, **arguments):
        """The samples of `runs`, by name. Each is called with `arguments` and an empty `directory`,
        and gives one time or a list of them. Taking turns spreads the disk's moods over them all.
        `repeats_by` and `patience_by` multiply the run's own."""
        samples = {name: [] for name in runs}
        repeats, patience = self.repeats * repeats_by, self.patience * patience_by
        for _ in range(repeats):
            for name, run in runs.items():
                if len(samples[name]) < repeats and sum(samples[name]) < patience:
                    with tempfile.TemporaryDirectory(dir=self.directory) as directory:
                        seconds = run(directory=pathlib.Path(directory), **arguments)
                    samples[name] += seconds if isinstance(seconds, list) else [seconds]
        return samples


def contestants(function):
    """Rowtide and the peers that define `function`, as that function by their names."""
    taking_part = [peer for peer in modules(peers) if hasattr(peer, function)]
    return {peer.NAME: getattr(peer, function) for peer in taking_part}


def once(work):
    """`work`, run at the first call only. Later calls give its result again, or its error."""
    outcome = concurrent.futures.Future()

    def result():
        if not outcome.done():
            try:
                outcome.set_result(work())
            except (Exception, SystemExit) as error:
                outcome.set_exception(error)
        return outcome.result()

    return result


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def short(count):
    """10000 as 10k."""
    for size, suffix in [(1_000_000, "M"), (1_000, "k")]:
        if count >= size:
            return f"{count / size:g}{suffix}"
    return str(count)
