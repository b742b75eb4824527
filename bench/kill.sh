#!/usr/bin/env bash
# Kills a fast load at twenty random moments on each engine. The schema must be as before, with no rows or all of them.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=bench/common.sh
source bench/common.sh

definition() {
    case $1 in
        postgres) pg_dump --schema-only "$database" | grep -v 'restrict ' ;;
        mysql) "${client[@]}" -e 'SHOW CREATE TABLE customers; SHOW CREATE TABLE products; SHOW CREATE TABLE orders; SHOW CREATE TABLE order_items' ;;
        sqlite) "${client[@]}" "SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY name" ;;
    esac
}

total='SELECT (SELECT count(*) FROM customers) + (SELECT count(*) FROM products) + (SELECT count(*) FROM orders) + (SELECT count(*) FROM order_items);'
rows=(--rows customers=50000 --rows products=5000 --rows orders=50000 --rows order_items=95000)
for engine in "${engines[@]}"; do
    new_database "$engine" fixtures/shop.sql
    client_of "$engine"
    before=$(definition "$engine")
    measure "$engine, not killed" "$seedbed" seed "$database" "${rows[@]}"
    empty=0 complete=0
    for _ in {1..20}; do
        new_database "$engine" fixtures/shop.sql
        moment=$(awk "BEGIN { print 0.001 + $seconds * 1.1 * $RANDOM / 32767 }")
        timeout --foreground --signal KILL "$moment" "$seedbed" seed "$database" "${rows[@]}" >/dev/null || true
        case $("${client[@]}" <<<"$total"),$(definition "$engine") in
            "0,$before") empty=$((empty + 1)) ;;
            "200000,$before") complete=$((complete + 1)) ;;
            *) echo "$engine: a kill after $moment s left the database changed" >&2 && exit 1 ;;
        esac
    done
    echo "$engine: $empty kills left it as it was, and $complete came after the commit"
done
