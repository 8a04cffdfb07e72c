"""The results, as a Markdown table or as JSON."""

import json
import os
import platform
import statistics

from .peers import rowtide


class Result:
    def __init__(self, row, measured):
        self.row = row
        self.amount, self.samples = measured
        self.medians = {who: statistics.median(samples) for who, samples in self.samples.items()}
        #: The best first. Less is better, in seconds as in bytes.
        self.peers = sorted(set(self.medians) - {rowtide.NAME}, key=self.medians.get)

    def ratio(self, peer):
        """Rowtide's speed as a multiple of the peer's, or its size as a share of the peer's."""
        ours, theirs = self.medians[rowtide.NAME], self.medians[peer]
        return ours / theirs if self.row.unit == "bytes" else theirs / ours

    def figure(self, who):
        median = self.medians[who]
        if self.row.unit == "bytes":
            return f"{median / self.amount:.1f} bytes"
        if self.row.unit == "ms":
            return f"{median * 1000:.3g} ms"
        rate = self.amount / median
        size, suffix = (1e6, "M") if rate >= 999_500 else (1e3, "k")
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


def _settings(bench):
    machine = f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}"
    return {"seed": bench.seed, "scale": bench.scale, "repeats": bench.repeats, "machine": machine}


def as_table(bench, results):
    lines = [["Work", "Rowtide", "Best peer", "Ratio", "Others"], *(r.cells() for r in results)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    table = ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines]
    settings = "; ".join(f"{name}: {value}" for name, value in _settings(bench).items())
    return "\n".join([*table, "", f"Medians; all answers agree. {settings}."])


def as_json(bench, results):
    rows = [
        {
            "name": result.row.name,
            "unit": result.row.unit,
            "amount": result.amount,
            "best_peer": result.peers[0],
            "ratios": {peer: result.ratio(peer) for peer in result.peers},
            "medians": result.medians,
            "samples": result.samples,
        }
        for result in results
    ]
    return json.dumps({**_settings(bench), "rows": rows}, indent=2)
