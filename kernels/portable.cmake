# Relabels the PTX in INPUT for the oldest driver that the library works with, CUDA 11.0's, and that
# toolkit's oldest GPU, and writes it to OUTPUT. A driver refuses PTX labelled for a newer one, and
# nvcc can neither write an older version nor, since CUDA 13, target a GPU before Turing.
# tests/package/portable_ptx.sh checks that the label is true.
file(READ ${INPUT} text)
string(REGEX REPLACE "\n\\.version [^\n]*\n\\.target [^\n]*" "\n.version 7.0\n.target sm_35"
       text "${text}")
# A hint, which needs a newer version.
string(REGEX REPLACE "\\.pragma \"used_bytes_mask[^\n]*" "" text "${text}")
file(WRITE ${OUTPUT} "${text}")
