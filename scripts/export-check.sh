#!/usr/bin/env bash
# Exports a changing table, killing the exports at random, and has DuckDB and Spark rebuild it from
# the files. It needs Python and Java 17 or later, and installs the two under target/.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/target/export-check

if ! "$venv/bin/python" -c 'import duckdb, pyspark' 2> /dev/null; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check duckdb pyspark
fi
. "$root/scripts/setup.sh"
"$venv/bin/python" -B "$root/scripts/export-check.py" "$ROWTIDE"
