#!/usr/bin/env bash
# Runs the loom models. Then weakens the shipped code in one place at a time, in a copy, and checks
# that a model fails.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$PWD/target/loom
export CARGO_TARGET_DIR=$work/build RUSTFLAGS='--cfg loom'
rm -rf "$work/source"
mkdir -p "$work/source"
git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -xm -C "$work/source"
cd "$work/source"

models() {
  cargo test --quiet --lib --package "rowtide-$1" "${@:2}"
}

# weaken FILE SED_SCRIPT
weaken() {
  local file=$1 crate=${1%%/*}
  cp "$file" "$work/sound.rs"
  sed -e "$2" "$work/sound.rs" >"$file"
  if cmp -s "$file" "$work/sound.rs"; then
    echo "$file has changed, and '$2' no longer applies to it" >&2
    exit 1
  fi
  models "$crate" --no-run 2>"$work/log" || { cat "$work/log" >&2; exit 1; }
  if models "$crate" models:: >"$work/log" 2>&1; then
    echo "no model fails after '$2' in $file" >&2
    exit 1
  fi
  cp "$work/sound.rs" "$file"
  echo "a model fails after '$2' in $file"
}

models engine models::
models capture models::

weaken capture/src/pipeline/mod.rs 's/if Arc::ptr_eq(&published.plan, .*{/if true {/'
weaken capture/src/pipeline/scanner.rs \
  's/for (route, blocks) in digest.blocks.drain/self.lanes[0].record.cursor.pass(digest); self.front.pass(digest); cx.published.store(self.snapshot()); &/'
weaken engine/src/log/group.rs 's/Ordering::Release/Ordering::Relaxed/'
weaken engine/src/log/group.rs 's/Ordering::Acquire/Ordering::Relaxed/'
weaken engine/src/log/group.rs 's/wake\[next\].notify_one();//'
weaken engine/src/log/group.rs 's/if state.gathered < lsn/if false/'
weaken engine/src/watermark.rs 's/Ordering::Release/Ordering::Relaxed/'
weaken engine/src/watermark.rs 's/Ordering::Acquire/Ordering::Relaxed/'
weaken engine/src/watermark.rs '/fn advance/,/^    }/s/SeqCst/AcqRel/'
weaken engine/src/watermark.rs '/fn announce_sleep/,/^    }/s/SeqCst/AcqRel/'
