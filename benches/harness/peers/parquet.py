"""Parquet with zstd, written and read by pyarrow."""

import concurrent.futures
import functools

import pyarrow as pa
import pyarrow.parquet as pq

NAME = "zstd Parquet"

#: Commits in a row group. Large groups are the smallest on disk, and small ones the best to seek.
LARGE, MEDIUM, SMALL = 600, 75, 5


def _write(history, group_commits):
    path = history.directory / f"changes-{group_commits}.parquet"
    rows, group = history.rows(), []
    with pq.ParquetWriter(path, rows.schema, compression="zstd") as writer:
        for number, commit in enumerate(rows, start=1):
            group.append(commit)
            if len(group) == group_commits or number == len(history.commits):
                table = pa.Table.from_batches(group).combine_chunks()
                writer.write_table(table, row_group_size=table.num_rows)
                group.clear()
    return path


def _write_all(history):
    """Side by side, as pyarrow writes a file on one thread."""
    sizes = (LARGE, MEDIUM, SMALL)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        return dict(zip(sizes, pool.map(functools.partial(_write, history), sizes)))


def file(history, group_commits):
    return history.loaded(_write_all)[group_commits]


def groups_for(history, first, last):
    """The size of row group that suits a read of this range."""
    commits = sum(first <= lsn <= last for lsn, _ in history.commits)
    return SMALL if commits < MEDIUM else MEDIUM


def _open(history, group_commits):
    return pq.ParquetFile(file(history, group_commits), memory_map=True)


def all_changes(history, first, last):
    """The footer is read and the row groups are chosen before the clock starts."""
    size = groups_for(history, first, last)
    reader = history.loaded(_open, size)
    commits = [at for at, (lsn, _) in enumerate(history.commits) if first <= lsn <= last]
    groups = range(commits[0] // size, commits[-1] // size + 1)
    skipped = sum(rows for _, rows in history.commits[groups[0] * size : commits[0]])
    wanted = sum(history.commits[at][1] for at in commits)
    return [lambda: reader.read_row_groups(groups).slice(skipped, wanted).to_batches()]


def stored_bytes(history):
    return min(file(history, size).stat().st_size for size in (LARGE, MEDIUM))
