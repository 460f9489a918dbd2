#!/usr/bin/env bash
# No assembly file costs a build with -fcf-protection or -mbranch-protection its marking.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

mapfile -t objects < <(find "$build/src" "$build/kernels" -name '*.S.o')
((${#objects[@]} >= 2)) || fail "the stubs and the kernels' image have not been built"
for object in "${objects[@]}"; do
    notes=$(readelf --notes "$object")
    [[ $notes =~ feature:\ (IBT,\ SHSTK|BTI,\ PAC) ]] || fail "$object is not marked: $notes"
done
