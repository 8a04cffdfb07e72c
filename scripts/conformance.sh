#!/bin/sh
# Runs each NAME.sql of a directory on a new store, and compares what it prints with NAME.csv.
#
#     scripts/conformance.sh DIR
#
# ROWTIDE names the binary; without it, this checkout is built.
set -eu

scripts=$(cd "${1:?usage: scripts/conformance.sh DIR}" && pwd)
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

for script in "$scripts"/*.sql; do
    name=$(basename "$script" .sql)
    cat "$scripts/$name.csv" > expected
    quietly rowtide sql "$name.store" -f "$script" --format csv > found
    expect "$name.sql prints $name.csv"
done
