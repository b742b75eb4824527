#!/usr/bin/env bash
# Each format at 1.41 and 14.1 million rows, and tpchgen-cli if it is installed (pip install tpchgen-cli).
# MODEL, a file that `seedbed learn` wrote, adds a lookalike.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=bench/common.sh
source bench/common.sh

# Measures a command that writes to $scratch/out.
measure_files() {
    rm -rf "$scratch/out"
    measure "$@"
    du -sb "$scratch/out" | awk -v seconds="$seconds" '{ printf "%56.0f MiB/s\n", $1 / 2^20 / seconds }'
}

new_database sqlite fixtures/shop.sql
for format in csv jsonl sql parquet; do
    for scale in 1 10; do
        shop_rows $scale
        measure_files "$format, scale $scale" "$seedbed" export "$scratch/out" --from "$database" --format $format "${rows[@]}"
    done
done
if [[ -n ${MODEL:-} ]]; then
    measure_files "csv, a lookalike at scale 100" "$seedbed" export "$scratch/out" --from "$MODEL" --seed 1 --scale 100
fi
# In turns, since a shared machine changes speed from minute to minute.
if command -v tpchgen-cli >/dev/null; then
    shop_rows 3
    for _ in 1 2 3; do
        measure_files "csv, scale 3" "$seedbed" export "$scratch/out" --from "$database" "${rows[@]}"
        measure_files "tpchgen-cli csv -s 1" tpchgen-cli csv -s 1 --output-dir "$scratch/out"
    done
fi
