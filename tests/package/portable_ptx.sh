#!/usr/bin/env bash
# The portable PTX needs no more than CUDA 11.0's driver and a Kepler GPU. Any ptxas holds the text
# to its .version and .target; PTXAS names an older one, which also assembles it for older GPUs.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

ptx=$build/kernels/portable.ptx
ptxas=${PTXAS:-$(PATH=${CUDAToolkit_ROOT-}/bin:$PATH type -P ptxas)} || fail "there is no ptxas"

[ "$(grep -E '^\.(version|target) ' "$ptx" | xargs)" = '.version 7.0 .target sm_35' ] ||
    fail "the PTX is labelled for something newer"
while read -r kernel; do
    grep -q "\.entry $kernel(" "$ptx" || fail "$kernel is missing"
done < <(sed -n 's/^KERNEL(.*, \(.*\), REQUIRED)/\1/p' "$source_tree/kernels/fill_kernels.def")

# Up to Orin, but for the variants, such as sm_90a, which take only their own PTX.
gpus=$("$ptxas" --help | grep -oE "'sm_(3[57]|[5-7][0-9]|87)'" | tr -d "'" | sort -u)
for gpu in $gpus; do
    quietly "$ptxas" --gpu-name "$gpu" --output-file kernels.cubin "$ptx"
    echo "assembled for $gpu"
done
for library in libasyncfill libasyncfill_fill; do
    grep -q '^\.target sm_35' "$build/lib/$library.so" || fail "$library does not hold it"
done
