#!/usr/bin/env bash
# The libraries export the committed lists. A third argument, --update, rewrites them.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

for name in libasyncfill libasyncfill_fill; do
    exports_of "$build/lib/$name.so" > "$name.exports"
    [ "${3-}" != --update ] || cp "$name.exports" "$here"
    diff -u "$here/$name.exports" "$name.exports" ||
        fail "if that is meant, run tests/package/exports.sh . build --update"
    ! grep -E '^asyncfill_[^@]*$' "$name.exports" || fail "the above have no version"
    [[ $(soname_of "$build/lib/$name.so") == "$name".so.[0-9]* ]] ||
        fail "$name has no versioned soname"
done
