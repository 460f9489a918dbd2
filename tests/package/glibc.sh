#!/usr/bin/env bash
# The libraries load on glibc 2.28, and need nothing but libc, libdl and libpthread.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

check_old_glibc "$build/lib"
