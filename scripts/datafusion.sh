#!/usr/bin/env bash
# Tests the DataFusion adapter, which is a workspace of its own. The first build takes several minutes.
set -euo pipefail
cd "$(dirname "$0")/../datafusion"

cargo fmt --check
cargo test "$@"
