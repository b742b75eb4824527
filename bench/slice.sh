#!/usr/bin/env bash
# One customer out of 1.41 and of 14.1 million rows, and a whole masked copy beside pg_dump | psql.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=bench/common.sh
source bench/common.sh

copy=$postgres/copy
empty_copy() {
    PGOPTIONS=--client-min-messages=error psql -q "$postgres" -c 'DROP DATABASE IF EXISTS copy' -c 'CREATE DATABASE copy'
}

for scale in 1 10; do
    new_database postgres fixtures/shop.sql
    shop_rows $scale
    "$seedbed" seed "$database" "${rows[@]}" >/dev/null
    psql -q "$database" -c 'VACUUM ANALYZE' -c CHECKPOINT
    slice=("$seedbed" slice "$copy" --from "$database" --create)
    empty_copy
    measure "one customer, scale $scale" "${slice[@]}" --start 'customers: id = 42'
    if ((scale == 1)); then
        empty_copy
        measure "a whole masked copy" "${slice[@]}" --start 'customers: 100%' --start 'products: 100%'
        empty_copy
        measure "pg_dump | psql" bash -c "pg_dump $database | psql -q $copy"
    fi
done
