"""Samples, as the results that `--json` prints and that `tables` lays out."""

import contextlib
import os
import platform
import statistics

from .peers import disk, rowtide


def _figure(unit, amount, median):
    if unit == "bytes":
        return f"{median / amount:.1f} bytes"
    if unit == "ms":
        return f"{median * 1000:.3g} ms" if median < 0.9995 else f"{median:.3g} s"
    rate = amount / median
    size, suffix = (1e6, "M") if rate >= 999_500 else (1e3, "k") if rate >= 999.5 else (1, "")
    return f"{rate / size:.3g}{suffix} {unit}"


def result(row, amount, samples):
    """A ratio is Rowtide's speed as a multiple of the peer's, or its size as a share of the peer's."""
    medians = {who: statistics.median(its) for who, its in samples.items()}
    ours = medians.pop(rowtide.NAME)
    # The best first, and the disk, which is no peer, last. Less is better, in seconds as in bytes.
    peers = sorted(medians, key=lambda who: (who == disk.NAME, medians[who]))
    ratios = {who: ours / medians[who] if row.unit == "bytes" else medians[who] / ours for who in peers}
    return {
        "name": row.name,
        "place": row.place,
        "unit": row.unit,
        "amount": amount,
        "median": ours,
        "figure": _figure(row.unit, amount, ours),
        "best_peer": peers[0],
        "ratio": ratios[peers[0]],
        "ratios": ratios,
        "figures": {who: _figure(row.unit, amount, medians[who]) for who in peers},
        "samples": samples,
    }


def _processor():
    with contextlib.suppress(OSError), open("/proc/cpuinfo") as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()


def new_run(bench):
    """A run that has no results yet."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    machine = f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"
    settings = {"seed": bench.seed, "scale": bench.scale, "repeats": bench.repeats, "machine": machine}
    return {**settings, "rows": [], "failed": []}
