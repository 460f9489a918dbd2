"""Uploads a tensor with PyTorch."""

from __future__ import annotations

from typing import Any

import torch
from uploads import WORDS, random_words, serve_uploads


def upload(target: Any, source: Any) -> None:
    target.copy_(source)
    torch.cuda.synchronize()


if __name__ == "__main__":
    torch.set_num_threads(1)  # idle ones would spin in another process's turn
    indices = torch.arange(WORDS, dtype=torch.int64, device="cuda")
    serve_uploads(torch.from_numpy(random_words()), torch.Tensor.pin_memory, indices, upload)
