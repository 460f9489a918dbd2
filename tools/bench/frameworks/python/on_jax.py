"""Compiled gradient descent, with a batch uploaded and the loss read at every step."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from turns import serve_turns

WIDTH = 128
STEPS = 20
random = np.random.default_rng(1)


def loss(weights: Any, batch: Any) -> Any:
    return jnp.mean((jnp.tanh(batch @ weights) @ weights.T - batch) ** 2)


@jax.jit
def step(weights: Any, batch: Any) -> tuple[Any, Any]:
    value, gradient = jax.value_and_grad(loss)(weights, batch)
    return weights - 0.01 * gradient, value


def training() -> list[Any]:
    weights = jnp.asarray(random.random((WIDTH, WIDTH), dtype=np.float32) / WIDTH)
    results = []
    for _ in range(STEPS):
        weights, value = step(weights, random.random((32, WIDTH), dtype=np.float32))
        results.append(np.asarray(value))
    return [*results, np.asarray(weights)]


if __name__ == "__main__":
    serve_turns(jax.__version__, STEPS, training=training)
