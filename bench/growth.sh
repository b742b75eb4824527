#!/usr/bin/env bash
# Whether cost follows the job: one part of an export, appending to a large database, and learning a wide table.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=bench/common.sh
source bench/common.sh

new_database sqlite fixtures/shop.sql
shop_rows 20
measure "export, 28.2 million rows" "$seedbed" export "$scratch/whole" --from "$database" "${rows[@]}"
measure "export, part 20 of 32" "$seedbed" export "$scratch/part" --from "$database" --part 20/32 "${rows[@]}"
rm -r "$scratch/whole"

for scale in 1 10; do
    new_database postgres fixtures/shop.sql
    shop_rows $scale
    "$seedbed" seed "$database" "${rows[@]}" >/dev/null
    psql -q "$database" -c CHECKPOINT
    measure "10 more rows in each table, scale $scale" "$seedbed" seed "$database" --rows 10
done

kinds=('price%d DECIMAL(8, 2)' 'quantity%d INTEGER' 'event%d_at DATETIME' 'is_set%d BOOLEAN' 'status%d TEXT')
for width in 30 300; do
    columns='id INTEGER PRIMARY KEY'
    for ((column = 0; column < width; column++)); do
        columns+=", ${kinds[column % 5]/\%d/$column}"
    done
    new_database sqlite <(echo "CREATE TABLE wide ($columns);")
    "$seedbed" seed "$database" --seed 1 --rows 5000 >/dev/null
    measure "learning $width columns of 5,000 rows" "$seedbed" learn "$database" -o "$scratch/model.json"
done
