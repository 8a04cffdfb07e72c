#!/bin/sh
# Checks Rowtide against Microsoft's AdventureWorks extracts, which are tab-separated and have no header.
#
#     scripts/samples.sh DIR
#
# DIR holds Product.csv, ProductListPriceHistory.csv and PurchaseOrderDetail.csv.
# ROWTIDE names the binary; without it, this checkout is built.
set -eu

samples=$(cd "${1:?usage: scripts/samples.sh DIR}" && pwd)
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/setup.sh"

# load TABLE FILE OPTION...: imports the file, and prints the LSN of the commit.
load() {
    quietly rowtide import works "$@" --no-header > summary
    awk '{ print $NF }' summary
}

tabs() {
    awk -F '\t' -v OFS='\t' "$@"
}

# Product has 25 columns, so a mask has four bytes: column 2 is 0x02, 6 is 0x20, and 10 is 0x0200.
imported=$(load product "$samples/Product.csv" --key c1)
tabs '$1 == 2 { $2 = "Ball Bearing"; $6 = "Grey" }
      $1 == 680 { $10 = "1500.0000" }
      $1 == 4 { $1 = 1000 }
      { print }' "$samples/Product.csv" > edited.csv
load product edited.csv --mode sync > /dev/null
cat > expected <<'ROWS'
__$operation,__$update_mask,c1,c2,c6,c10
3,0x00000022,2,Bearing Ball,,0.0000
4,0x00000022,2,Ball Bearing,Grey,0.0000
2,0x01FFFFFF,1000,Headset Ball Bearings,,0.0000
3,0x00000200,680,"HL Road Frame - Black, 58",Black,1431.5000
4,0x00000200,680,"HL Road Frame - Black, 58",Black,1500.0000
1,0x01FFFFFF,4,Headset Ball Bearings,,0.0000
ROWS
quietly rowtide changes works product --after "$imported" --option 'all update old' --columns c1,c2,c6,c10 > changes.csv
cut -d, -f3- changes.csv > found
expect "a sync of an edited Product.csv gives exactly the edits, with their masks"

# Every product starts at price 0. Then each day on which prices changed is one commit.
history=$samples/ProductListPriceHistory.csv
tabs '!seen[$1]++ { print $1, "0.0000" }' "$history" > prices.csv
unpriced=$(load price prices.csv --key c1)
cut -f2 "$history" | sort -u | while read -r day; do
    tabs -v day="$day" '$2 == day { print $1, $4 }' "$history" > prices.csv
    load price prices.csv --mode upsert > /dev/null
done
tabs '$2 > day[$1] { day[$1] = $2; price[$1] = $4 }
      END { for (id in price) printf "4,0x02,%d,%.4f\n", id, price[id] }' "$history" | sort > expected
quietly rowtide changes works price --after "$unpriced" --net --option 'all with mask' > changes.csv
tail -n +2 changes.csv | cut -d, -f2- | sort > found
expect "replaying the price history gives each product's last price as its net change"

load detail "$samples/PurchaseOrderDetail.csv" --key c1,c2 > /dev/null
quietly rowtide changes works detail --net -o detail.parquet
quietly rowtide import works detail detail.parquet --mode sync --ignore '__$start_lsn,__$operation,__$update_mask' > found
echo "0 inserted, 0 updated, 0 deleted, $(grep -c . "$samples/PurchaseOrderDetail.csv") unchanged; nothing to commit" > expected
expect "the net changes of PurchaseOrderDetail.csv, through Parquet, are the table"
