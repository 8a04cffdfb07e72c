"""The results, as a Markdown table or as JSON."""

import contextlib
import json
import os
import platform
import statistics

from .peers import disk, rowtide


class Result:
    def __init__(self, row, measured):
        self.row = row
        self.amount, self.samples = measured
        self.medians = {who: statistics.median(samples) for who, samples in self.samples.items()}
        #: The best first, and the disk, which is no peer, last. Less is better, in seconds as in bytes.
        others = set(self.medians) - {rowtide.NAME}
        self.peers = sorted(others, key=lambda who: (who == disk.NAME, self.medians[who]))

    def ratio(self, peer):
        """Rowtide's speed as a multiple of the peer's, or its size as a share of the peer's."""
        ours, theirs = self.medians[rowtide.NAME], self.medians[peer]
        return ours / theirs if self.row.unit == "bytes" else theirs / ours

    def figure(self, who):
        median = self.medians[who]
        if self.row.unit == "bytes":
            return f"{median / self.amount:.1f} bytes"
        if self.row.unit == "ms":
            return f"{median * 1000:.3g} ms" if median < 0.9995 else f"{median:.3g} s"
        rate = self.amount / median
        size, suffix = (1e6, "M") if rate >= 999_500 else (1e3, "k") if rate >= 999.5 else (1, "")
        return f"{rate / size:.3g}{suffix} {self.row.unit}"

    def cells(self):
        best, *others = self.peers
        return [
            self.row.name,
            self.figure(rowtide.NAME),
            f"{best}: {self.figure(best)}",
            f"{self.ratio(best):.2f}x",
            "; ".join(f"{peer}: {self.figure(peer)} ({self.ratio(peer):.2f}x)" for peer in others),
        ]

    def summary(self):
        return " | ".join(self.cells()[:4])


def _processor():
    with contextlib.suppress(OSError), open("/proc/cpuinfo") as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()


def _settings(bench):
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    machine = f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"
    return {"seed": bench.seed, "scale": bench.scale, "repeats": bench.repeats, "machine": machine}


def as_table(bench, results):
    lines = [["Work", "Rowtide", "Best peer", "Ratio", "Others"], *(r.cells() for r in results)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    table = ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines]
    settings = "; ".join(f"{name}: {value}" for name, value in _settings(bench).items())
    return "\n".join([*table, "", f"Medians; all answers agree. {settings}."])


def as_json(bench, results, failed):
    rows = [
        {
            "name": result.row.name,
            "unit": result.row.unit,
            "amount": result.amount,
            "cells": result.cells(),
            "best_peer": result.peers[0],
            "ratios": {peer: result.ratio(peer) for peer in result.peers},
            "medians": result.medians,
            "samples": result.samples,
        }
        for result in results
    ]
    return json.dumps({**_settings(bench), "rows": rows, "failed": failed}, indent=2)
