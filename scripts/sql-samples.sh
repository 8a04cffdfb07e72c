#!/bin/sh
# Loads three published SQL Server sample databases unchanged, then keeps a copy of Northwind up to date from its net
# changes through rounds of random edits.
#
#     scripts/sql-samples.sh DIR [SEED]
#
# DIR holds instnwnd.sql, Chinook_SqlServer.sql and debezium-inventory.sql.
# ROWTIDE names the binary; without it, this checkout is built.
set -eu

samples=$(cd "${1:?usage: scripts/sql-samples.sh DIR [SEED]}" && pwd)
seed=${2:-1}
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

# loads STORE FILE DATABASE TABLE,ROWS...: the file runs without an error, and leaves exactly these tables.
loads() {
    store=$1 file=$2 database=$3
    shift 3
    printf '%s\n' name,n "$@" > expected
    quietly rowtide sql "$store" -f "$samples/$file" > /dev/null
    quietly rowtide sql "$store" -d "$database" --format csv > found <<'SQL'
DECLARE @counts nvarchar(max)
SELECT @counts = STRING_AGG(
    CAST(CONCAT('SELECT ', QUOTENAME(name, ''''), ' AS name, COUNT(*) AS n FROM ', QUOTENAME(name)) AS nvarchar(max)),
    ' UNION ALL ')
FROM sys.tables WHERE is_ms_shipped = 0
EXEC (@counts + ' ORDER BY name')
SQL
    expect "$file loads with the right row counts"
}

loads inventory debezium-inventory.sql testDB customers,4 orders,4 products,9 products_on_hand,9
for _ in first second; do
    loads chinook Chinook_SqlServer.sql Chinook Album,347 Artist,275 Customer,59 Employee,8 Genre,25 Invoice,412 \
        InvoiceLine,2240 MediaType,5 Playlist,18 PlaylistTrack,8715 Track,3503
    loads northwind instnwnd.sql main Categories,8 CustomerCustomerDemo,0 CustomerDemographics,0 Customers,91 \
        Employees,9 EmployeeTerritories,49 'Order Details,2155' Orders,830 Products,77 Region,4 Shippers,3 \
        Suppliers,29 Territories,53
done

northwind() {
    quietly rowtide sql northwind --format csv "$@"
}

northwind -f "$root/scripts/northwind/copy.sql" -f "$root/scripts/northwind/edit.sql"
for round in 1 2 3 4 5 6; do
    northwind -c "EXEC etl.edit @seed = $((seed * 100 + round)), @edits = 150; EXEC etl.show 'dbo'" > expected
    northwind -c "EXEC etl.show 'copy'" > found
    if cmp -s expected found; then
        echo "FAILED: the edits of round $round changed nothing" >&2
        exit 1
    fi
    northwind -c "EXEC etl.load_changes; EXEC etl.show 'copy'" > found
    expect "round $round of seed $seed: merging the net changes makes the copy equal to Northwind"
done

printf 'untouched\n0\n' > expected
northwind -c 'SELECT COUNT(*) AS untouched FROM etl.tables WHERE merged = 0' > found
expect "every table had changes to merge"
