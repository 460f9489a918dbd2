"""Uploads an array with CuPy, by `set`: `asarray` would stage it in pinned memory itself."""

from __future__ import annotations

from typing import Any

import cupy
import numpy as np
from uploads import WORDS, random_words, serve_uploads


def pin(array: Any) -> Any:
    pinned = np.frombuffer(cupy.cuda.alloc_pinned_memory(array.nbytes), array.dtype, array.size)
    pinned[...] = array
    return pinned


def upload(target: Any, source: Any) -> None:
    target.set(source)
    cupy.cuda.get_current_stream().synchronize()


if __name__ == "__main__":
    serve_uploads(random_words(), pin, cupy.arange(WORDS, dtype=np.int64), upload)
