#!/usr/bin/env bash
# End-to-end tests of the built examples. Usage: tests/examples.sh BINARY_DIRECTORY
set -Eeuo pipefail
PATH=$(realpath "$1"):$PATH
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
trap 'echo "tests/examples.sh: line $LINENO failed"; cat "$temporary_directory/log"' ERR
cd "$temporary_directory"

# The examples run without arguments.
for example in four_wells color_manifold custom; do $example >log 2>&1; done

# Periodic data does not bias the scaler. The file alternates 0 and 1000, as little-endian f32.
printf '\0\0\0\0\0\0\x7a\x44%.0s' $(seq 200000) >alternating.f32
stream alternating.f32 --features 1 --size 4x1 --epochs 2 --out stream >log 2>&1
test "$(od -An -tf4 -j20 -N8 stream/map.som | xargs)" = "500 500"
echo "all example tests passed"
