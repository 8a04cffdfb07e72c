#!/usr/bin/env bash
# The long durability tests, in a release build: 100,000 crashes, every fault at every call, each
# sync left out in turn, and damage at every byte. Name one of them to run only that.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo test --release --package rowtide --test main -- \
  --ignored --show-output --skip kill:: --skip write_the_fixture "${1:-durability::}"
