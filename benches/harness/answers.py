"""Checking that results agree, by a digest of every value."""

import polars as pl

COLUMNS = ["id", "customer_id", "status", "quantity", "price", "updated_at", "sku", "note"]


def net_operation_and_mask():
    """SQL Server's `op` and `mask`, from a peer's `first_op`, last `op` and combined `mask`."""
    op = pl.when(pl.col("op") == 1).then(1).when(pl.col("first_op") == 2).then(2).otherwise(4)
    return [op.alias("op"), pl.when(op == 4).then("mask").alias("mask")]


def digest(query, batches):
    """All changes must agree in their order and their LSNs too; net changes have no order."""
    rows, total = 0, 0
    for batch in batches:
        frame = pl.DataFrame(batch)
        if "first_op" in frame.columns:
            frame = frame.with_columns(net_operation_and_mask())
        numbers = ["op", "mask"]
        if query == "all_changes":
            frame = frame.with_row_index("place", offset=rows)
            numbers += ["place", "lsn"]
        frame = frame.select(pl.col(numbers).cast(pl.Int64), *COLUMNS)
        rows += frame.height
        total += frame.with_columns(pl.col("price").to_physical()).hash_rows().cast(pl.Int128).sum()
    return rows, total


def check(name, digests):
    if len(set(digests.values())) != 1:
        found = ", ".join(f"{who}: {rows:,} rows, {total:x}" for who, (rows, total) in digests.items())
        raise SystemExit(f"benches/run: the answers to {name!r} differ ({found})")
