# shellcheck shell=bash disable=SC2034 # the variables are for the scripts that source this
set -euo pipefail
export LC_ALL=C
unset LD_PRELOAD "${!ASYNCFILL_@}"
source_tree=$(realpath "$1")
build=$(realpath "$2")
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# Shows a command's output only if it fails.
quietly() {
    "$@" &> "$work/log" || {
        cat "$work/log"
        fail "$*"
    }
}

simulated() {
    LD_LIBRARY_PATH=$build/tests/sim${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$@"
}

# exports_of LIBRARY: sorted, with their versions.
exports_of() {
    readelf --dyn-syms --wide "$1" |
        awk '$1 ~ /^[0-9]+:$/ && $5 != "LOCAL" && $7 != "UND" && $7 != "ABS" {print $8}' | sort
}

soname_of() {
    readelf --dynamic "$1" | sed -n 's/.*SONAME.*\[\(.*\)\]/\1/p'
}

host_waits() {
    awk '$1 == "host_waits" {print $2}' "$1"
}

# check_main_job PREFIX: the installed library removes a legacy program's waits and keeps its
# result, and the installed command names the line that waited.
check_main_job() {
    local program=$build/demo/bin/demo_simulated
    SIM_REPORT=bare.counts simulated "$program" > bare.out
    LD_LIBRARY_PATH=$1/lib SIM_REPORT=preloaded.counts LD_PRELOAD=libasyncfill.so \
        simulated "$program" > preloaded.out
    cmp bare.out preloaded.out || fail "the result changed"
    (($(host_waits preloaded.counts) * 10 < $(host_waits bare.counts))) || fail "the waits remain"

    simulated "$1/bin/asyncfill" run -- "$program" > run.out 2> report.txt
    cmp bare.out run.out || fail "the result changed under the command"
    grep -q 'legacy\.c:[0-9]' report.txt || fail "the report names no line: $(cat report.txt)"
}

# check_old_glibc FOLDER: the libraries there ask for nothing that glibc 2.28 lacks.
check_old_glibc() {
    local library needed newest
    for library in "$1/libasyncfill.so" "$1/libasyncfill_fill.so"; do
        needed=$(readelf --dynamic "$library" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p')
        ! grep -vE '^(libc\.so|libdl\.so|libpthread\.so|ld-linux)' <<< "$needed" || fail "$library needs the above"
        grep -q '^libdl' <<< "$needed" || fail "$library omits libdl, which held dlopen until 2.34"
        [[ $library == *_fill.so ]] || grep -q '^libpthread' <<< "$needed" ||
            fail "$library omits libpthread, which held pthread_create until 2.34"
        newest=$(readelf --version-info "$library" | grep -o 'Name: GLIBC_[A-Z0-9._]*' |
            sed 's/.*GLIBC_//' | sort -V | tail -n 1)
        if ! printf '%s\n2.28\n' "$newest" | sort -CV; then
            readelf --dyn-syms --wide "$library" | grep "@GLIBC_$newest" || true
            fail "$library needs GLIBC_$newest"
        fi
    done
}
