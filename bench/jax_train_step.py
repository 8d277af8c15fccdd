"""Prints the time of one SGD step of JAX on a 784-256-10 network, with batch 64 and its weights donated."""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

RATE = 0.01
Weights = list[jax.Array]


def loss_of(weights: Weights, x: jax.Array, labels: jax.Array) -> jax.Array:
    logits = jax.nn.relu(x @ weights[0] + weights[1]) @ weights[2] + weights[3]
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], axis=1).mean()


def train(weights: Weights, x: jax.Array, labels: jax.Array) -> tuple[Weights, jax.Array]:
    loss, gradients = jax.value_and_grad(loss_of)(weights, x, labels)
    return [weight - RATE * gradient for weight, gradient in zip(weights, gradients, strict=True)], loss


def main() -> None:
    random = np.random.default_rng(1)
    start = [random.uniform(-0.04, 0.04, shape) for shape in [(784, 256), (256,), (256, 10), (10,)]]
    pixels, labels = random.uniform(0, 1, (64, 784)), random.integers(0, 10, 64, np.int32)
    with jax.enable_x64():
        exact = [np.asarray(each) for each in train([jnp.array(w) for w in start], jnp.array(pixels), labels)[0]]
    step = jax.jit(train, donate_argnums=0)
    x, y = jnp.array(pixels, jnp.float32), jnp.array(labels)
    weights, loss = step([jnp.array(weight, jnp.float32) for weight in start], x, y)
    if any(
        np.abs(np.asarray(got) - wanted).max() > 1e-5 * np.abs(wanted).max()
        for got, wanted in zip(weights, exact, strict=True)
    ):
        sys.exit("JAX is wrong")
    best = float("inf")
    for _ in range(300):
        begun = time.perf_counter()
        for _ in range(10):
            weights, loss = step(weights, x, y)
        loss.block_until_ready()
        best = min(best, (time.perf_counter() - begun) / 10)
    print(f"jax {best:.4g}")


if __name__ == "__main__":
    main()
