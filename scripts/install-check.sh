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

# Runs the README's line that starts so, with more arguments.
readme() {
  local line
  line=$(grep -o "^ *$1[^#]*" "$scratch/source/README.md")
  URL=file://$scratch/source bash -c "$line"' "$@"' readme "${@:2}"
}

echo "== the installed binary runs the tour outside the checkout"
readme 'cargo install --locked --git' -q --debug --root installed
installed/bin/rowtide sql toured -f tour.sql | grep paid

echo "== the README's line installs it from a checkout"
(cd source && readme 'cargo install --locked --path' -q --debug --root ../local)
local/bin/rowtide --version

echo "== a new crate runs the README's example, twice, without the SQL, file-format or command-line crates"
cargo new -q newcomer
readme 'cargo add' -q --manifest-path newcomer/Cargo.toml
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
