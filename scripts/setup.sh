# Sourced by the scripts here, with $root set to the checkout. Defines `rowtide` as the binary that ROWTIDE names, or
# else as this checkout's, and moves to an empty directory that is removed at exit.

if [ -z "${ROWTIDE:-}" ]; then
    (cd "$root" && cargo build --locked --package rowtide-cli)
    ROWTIDE=$(cd "$root" && cd "${CARGO_TARGET_DIR:-target}" && pwd)/debug/rowtide
fi
case $ROWTIDE in
    /*) ;;
    */*) ROWTIDE=$PWD/$ROWTIDE ;;
esac

rowtide() {
    command "$ROWTIDE" "$@"
}

# expect WHAT: the files `expected` and `found` are the same, and not empty.
expect() {
    if [ -s expected ] && diff expected found; then
        echo "ok: $1"
    else
        echo "FAILED: $1" >&2
        exit 1
    fi
}

# quietly COMMAND...: shows the command's messages only if it fails.
quietly() {
    "$@" 2> messages || { cat messages >&2; exit 1; }
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
