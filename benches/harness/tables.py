"""A run's results as Markdown. It needs nothing but their JSON, so benches/publish can use it too."""

import collections
import itertools
import re

#: The programs' name for each, and ours.
INTERFACES = {"rust": "Rust", "sql": "T-SQL", "shell": "Command line"}
#: Each as a share of the shape's full size.
SIZES = {"small": 0.1, "large": 1}

#: Where a measurement goes in the table of shapes.
Place = collections.namedtuple("Place", "shape work interface size")


def markdown(head, alignments, lines):
    rules = [{"<": "---", ">": "---:"}[side] for side in alignments]
    return "\n".join(f"| {' | '.join(line)} |" for line in [head, rules, *lines])


def times(ratio):
    """Two digits or more."""
    return f"{ratio:.{0 if ratio >= 9.95 else 1 if ratio >= 0.995 else 2 if ratio >= 0.0995 else 3}f}x"


def is_behind(row):
    """By enough for `times` to show it."""
    return row["ratio"] > 1.005 if row["unit"] == "bytes" else row["ratio"] < 0.995


def cells(row):
    figures, ratios = row["figures"], row["ratios"]
    best, *others = ratios
    others = "; ".join(f"{peer}: {figures[peer]} ({ratios[peer]:.2f}x)" for peer in others)
    return [row["name"], row["figure"], f"{best}: {figures[best]}", f"{row['ratio']:.2f}x", others]


def _shape_cells(small, large):
    """Rowtide's figure, its ratios, and the growth of its time for one unit of work."""
    rows = [row for row in (small, large) if row]
    ratios = [f"**{times(row['ratio'])}**" if is_behind(row) else times(row["ratio"]) for row in rows]
    costs = [row["median"] / row["amount"] for row in rows]
    # The work says what is counted.
    figure = re.sub(r" \S+/s", "/s", large["figure"]) if large else ""
    return [figure, " → ".join(ratios), f"{costs[1] / costs[0]:.1f}" if small and large else ""]


def _shapes(rows):
    placed = {Place(*row["place"]): row for row in rows}
    lines = []
    for shape, places in itertools.groupby(placed, key=lambda place: place.shape):
        for number, work in enumerate(dict.fromkeys(place.work for place in places)):
            lines.append([shape if number == 0 else "", work])
            for interface in INTERFACES.values():
                lines[-1] += _shape_cells(*(placed.get((shape, work, interface, size)) for size in SIZES))
    head = [title for interface in INTERFACES.values() for title in (interface, "Ratio", "Growth")]
    return markdown(["Shape", "Work", *head], "<<" + ">" * len(head), lines)


def is_of_shapes(run):
    return any(row["place"] for row in run["rows"])


def table(run):
    if is_of_shapes(run):
        body = _shapes(run["rows"])
    else:
        body = markdown(["Work", "Rowtide", "Best peer", "Ratio", "Others"], "<><><", map(cells, run["rows"]))
    failed = f" These failed: {'; '.join(run['failed'])}." if run["failed"] else ""
    return f"{body}\n\nSeed {run['seed']}, scale {run['scale']:g}, on {run['machine']}.{failed}"
