#!/usr/bin/env bash
# Checks the last commit as a new user meets it: installed from git, packaged, and as a dependency.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}/install-check
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone -q "$root" "$scratch/source"
cd "$scratch"
cp source/examples/tour.sql .

echo "== the installed binary runs the tour outside the checkout"
cargo install -q --debug --locked --git "file://$scratch/source" --root installed rowtide-cli
installed/bin/rowtide sql toured -f tour.sql | grep paid

echo "== the README's line installs it from a checkout"
install=$(grep -o '^cargo install [^#]*' source/README.md)
(cd source && $install -q --debug --root ../local)
local/bin/rowtide --version

echo "== a new crate runs the README's example, twice, without the SQL, file-format or command-line crates"
cargo new -q newcomer
cargo add -q --manifest-path newcomer/Cargo.toml --git "file://$scratch/source" rowtide
sed -n '/^```rust$/,/^```$/{/^```/!p}' source/README.md > newcomer/src/main.rs
for _ in first second; do
  cargo run -q --manifest-path newcomer/Cargo.toml | grep '^1 net change$'
done
cargo tree --manifest-path newcomer/Cargo.toml --prefix none > dependencies
if grep -E '^(rowtide-(sql|io|server|cli)|parquet|csv|clap|rustls) ' dependencies; then
  exit 1
fi

echo "== every crate packages"
# Cargo caches a packaged crate by its path and version, so a used directory would test old code.
cargo package -q --locked --workspace --manifest-path source/Cargo.toml --target-dir packaged
