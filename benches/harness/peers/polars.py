"""Polars' streaming engine on zstd Parquet, giving string views."""

import polars as pl

from . import parquet

NAME = "Polars"


def _scan(history, first, last, **options):
    path = parquet.file(history, parquet.groups_for(history, first, last))
    return pl.scan_parquet(path, **options).filter(pl.col("lsn").is_between(first, last))


def _ways(query):
    def arrow(frame):
        return frame.to_arrow(compat_level=pl.CompatLevel.newest()).to_batches()

    return [
        lambda: arrow(query.collect(engine="streaming")),
        lambda: (batch for frame in query.collect_batches(engine="streaming") for batch in arrow(frame)),
    ]


def all_changes(history, first, last):
    return _ways(_scan(history, first, last))


def net_changes(history, first, last):
    kept = _scan(history, first, last, row_index_name="place").filter(pl.col("op") != 3)
    ends = kept.group_by("id").agg(
        first_op=(pl.col("place").cast(pl.UInt64) * 8 + pl.col("op")).min(),
        place=pl.col("place").max(),
        mask=pl.col("mask").bitwise_or(),
    )
    ends = ends.select(pl.col("first_op") % 8, "place", "mask")
    joined = kept.drop("lsn", "mask").join(ends, on="place").drop("place")
    return _ways(joined.filter((pl.col("first_op") != 2) | (pl.col("op") != 1)))
