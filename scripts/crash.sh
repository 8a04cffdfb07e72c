#!/usr/bin/env bash
# The long durability tests, in a release build: 100,000 crashes, and each sync left out in turn.
# Name one of them to run only that.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo test --release --package rowtide --test main -- --ignored --show-output "durability::power::${1:-}"
