"""Deterministic training, fed by forked workers through pinned memory, and as a CUDA graph."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from turns import Turn, serve_turns

BATCH = 64
CLASSES = 10
IMAGE = (3, 16, 16)
STEPS = 16


class Learner:
    def __init__(self) -> None:
        self.model = nn.Sequential(
            nn.Conv2d(3, 16, 3, padding=1),
            nn.BatchNorm2d(16),
            nn.ReLU(),
            nn.Flatten(),
            nn.Dropout(0.1),
            nn.Linear(16 * 16 * 16, CLASSES),
        ).cuda()
        self.optimiser = torch.optim.SGD(self.model.parameters(), lr=1e-4, momentum=0.9)

    def step(self, images: Any, targets: Any) -> Any:
        self.optimiser.zero_grad()
        loss = nn.functional.mse_loss(self.model(images), targets)
        loss.backward()
        self.optimiser.step()
        return loss.detach()

    def results(self, losses: list[float]) -> list[Any]:
        tensors = [torch.tensor(losses), *self.model.state_dict().values()]
        return [tensor.cpu().numpy() for tensor in tensors]


def training() -> Turn:
    learner = Learner()
    count = STEPS * BATCH
    loader = DataLoader(
        TensorDataset(torch.rand(count, *IMAGE), torch.rand(count, CLASSES)),
        batch_size=BATCH,
        shuffle=True,
        num_workers=3,
        pin_memory=True,
        persistent_workers=True,
        multiprocessing_context="fork",
    )

    def epoch() -> list[Any]:
        losses = [
            learner.step(images.cuda(non_blocking=True), targets.cuda(non_blocking=True)).item()
            for images, targets in loader
        ]
        return learner.results(losses)

    return epoch


def graphs() -> Turn:
    learner = Learner()
    batches = torch.rand(STEPS, BATCH, CLASSES)
    images, targets = torch.rand(BATCH, *IMAGE).cuda(), batches[0].cuda()
    # PyTorch asks for a warm-up in a side stream before a capture.
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            learner.step(images, targets)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = learner.step(images, targets)

    def replays() -> list[Any]:
        losses = []
        for batch in batches:
            targets.copy_(batch)
            graph.replay()
            losses.append(loss.item())
        return learner.results(losses)

    return replays


if __name__ == "__main__":
    torch.manual_seed(1)
    torch.set_num_threads(1)
    torch.use_deterministic_algorithms(True)
    serve_turns(torch.__version__.split("+")[0], STEPS, training=training(), graphs=graphs())
