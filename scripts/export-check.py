"""The work of export-check.sh, in an empty directory. Its argument is the rowtide binary."""

import datetime
import decimal
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import duckdb
from pyspark.sql import SparkSession

ROWTIDE = sys.argv[1]
ROUNDS = 8
FOLDERS = {"every": [], "net": ["--net"]}
COLUMNS = "id, status, total, placed, due, token, rank, note"
MANUAL = (Path(__file__).parent / "../docs/operations.md").read_text()
REBUILD = "SELECT {} FROM ({}) ORDER BY id".format(COLUMNS, MANUAL.split("```sql")[1].split("```")[0])
#: Each insert adds a row and each delete takes one, so a change written twice shows here.
BALANCE = "SELECT sum(CASE WHEN _change_type IN ('insert', 'update_postimage') THEN 1 ELSE -1 END) FROM exported"


def sql(text):
    command = [ROWTIDE, "sql", "shop", "--format", "jsonl", "-c", "SET NOCOUNT ON; " + text]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def start_export(folder):
    command = [ROWTIDE, "export", "shop", "orders", folder, "--consumer", folder, *FOLDERS[folder]]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def export(folder):
    """Returns the seconds that it took."""
    started = time.perf_counter()
    if start_export(folder).wait():
        sys.exit(f"the export to {folder} failed")
    return time.perf_counter() - started


def change(rng, number):
    rows = ",".join(
        f"({number * 1000 + i}, N'né {i}', {rng.randrange(10**6) / 100}, '2026-01-05 08:{i % 60:02}', "
        f"'12:{i % 60:02}', NEWID(), {i % 256})"
        for i in range(500)
    )
    sql(f"""
        INSERT orders (id, status, total, placed, due, token, rank) VALUES {rows};
        BEGIN TRAN; UPDATE orders SET status = NULL WHERE id % 7 = {rng.randrange(7)};
        UPDATE orders SET total += 1 WHERE id % 3 = {rng.randrange(3)}; COMMIT;
        DELETE orders WHERE id % 11 = {rng.randrange(11)};
        UPDATE orders SET id = id + 1 WHERE id >= {number * 1000};""")


def write_history():
    rng, killed, seconds = random.Random(5), 0, dict.fromkeys(FOLDERS, 0.02)
    # An instance that `import` makes follows its table's columns.
    subprocess.run(
        [ROWTIDE, "import", "shop", "orders", "-", "--key", "id"],
        input=b"id,status\n0,first\n", check=True, capture_output=True,
    )
    sql("ALTER TABLE orders ADD total decimal(12,2), placed datetime2(3), due time(0), token uniqueidentifier, rank tinyint")
    for number in range(1, ROUNDS + 1):
        change(rng, number)
        if number == ROUNDS // 2:
            sql("ALTER TABLE orders ADD note nvarchar(20)")
            sql("UPDATE orders SET note = 'noted' WHERE id % 5 = 0")
        for folder in FOLDERS:
            for _ in range(4):
                doomed = start_export(folder)
                time.sleep(rng.uniform(0.3, 1) * seconds[folder])
                doomed.kill()
                killed += doomed.wait() < 0
            if number % 2 == 0:
                seconds[folder] = max(seconds[folder], export(folder))
    return killed


def table():
    """The source's rows, in the types that the two readers give."""
    def typed(row):
        placed = row["placed"] and datetime.datetime.fromisoformat(row["placed"])
        return tuple({**row, "placed": placed}.values())

    lines = sql(f"SELECT {COLUMNS} FROM orders ORDER BY id").splitlines()
    return [typed(json.loads(line, parse_float=decimal.Decimal)) for line in lines]


def with_duckdb(folder):
    files = f"read_parquet('{folder}/*.parquet', union_by_name = true)"
    duckdb.sql(f"CREATE OR REPLACE VIEW exported AS FROM {files}")
    return [duckdb.sql(query).fetchall() for query in (REBUILD, BALANCE)]


def with_spark(folder):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.sql.shuffle.partitions": "1"}
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    spark.read.option("mergeSchema", "true").parquet(folder).createOrReplaceTempView("exported")
    return [[tuple(row) for row in spark.sql(query).collect()] for query in (REBUILD, BALANCE)]


def main():
    print(f"{write_history()} exports were killed before their end")
    expected = table()
    for reader, read in [("DuckDB", with_duckdb), ("Spark", with_spark)]:
        for folder in FOLDERS:
            rows, balance = read(folder)
            if rows != expected or balance != [(len(expected),)]:
                differing = next((pair for pair in zip(rows, expected) if pair[0] != pair[1]), None)
                sys.exit(f"{reader} has {len(rows)} of {len(expected)} rows from {folder}, balance {balance}: {differing}")
            print(f"{reader} rebuilt all {len(rows)} rows from the folder {folder!r}")


main()
