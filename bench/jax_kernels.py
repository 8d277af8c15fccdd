"""Prints JAX's time for a kernel of bench/kernels, in double precision and at the same size.

Each kernel is jitted, donates the buffers that it replaces, and is checked against NumPy first.
"""

import itertools
import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from timing import least_time

RANDOM = np.random.default_rng(1)
Arrays = tuple[Any, ...]


def race(
    kernel: Callable[..., Arrays], written: Arrays, inputs: Arrays, exact: Any, tolerance: float, outliers: float = 0
) -> None:
    """`kernel(written, *inputs)` replaces `written`. All but a share of `outliers` of the first has to be `exact`."""
    current, given = (tuple(map(jnp.array, arrays)) for arrays in (written, inputs))
    jitted = jax.jit(kernel, donate_argnums=0, keep_unused=True)

    def work() -> Any:
        nonlocal current
        current = jax.block_until_ready(jitted(current, *given))
        return current[0]

    close = np.abs(np.array(work()) - exact) <= tolerance * np.abs(exact).max()
    if np.mean(~close) > outliers:
        sys.exit("jax is wrong")
    print(f"jax {least_time(work):.4g}")


def race_sweeps(stencil: Callable[[Any], Any], shape: tuple[int, ...], steps: int) -> None:
    """Each step applies `stencil` from one grid to the interior of another, and back."""
    interior = (slice(1, -1),) * len(shape)

    def into(target: Any, source: Any) -> Any:
        return jax.lax.dynamic_update_slice(target, stencil(source), (1,) * len(shape))

    def there_and_back(_: int, grids: Arrays) -> Arrays:
        other = into(grids[1], grids[0])
        return into(grids[0], other), other

    start = RANDOM.random((2, *shape))
    a, b = start.copy()
    for _ in range(steps):
        b[interior] = stencil(a)
        a[interior] = stencil(b)
    race(lambda grids: jax.lax.fori_loop(0, steps, there_and_back, grids), tuple(start), (), a, 1e-12)


def jacobi_2d() -> None:
    def average(u: Any) -> Any:
        return 0.2 * (u[1:-1, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] + u[2:, 1:-1] + u[:-2, 1:-1])

    race_sweeps(average, (700, 700), 200)


def heat_3d() -> None:
    def conducted(u: Any) -> Any:
        centre = u[1:-1, 1:-1, 1:-1]
        return (
            0.125 * (u[2:, 1:-1, 1:-1] - 2 * centre + u[:-2, 1:-1, 1:-1])
            + 0.125 * (u[1:-1, 2:, 1:-1] - 2 * centre + u[1:-1, :-2, 1:-1])
            + 0.125 * (u[1:-1, 1:-1, 2:] - 2 * centre + u[1:-1, 1:-1, :-2])
            + centre
        )

    race_sweeps(conducted, (70, 70, 70), 100)


def hdiff() -> None:
    def diffused(library: Any, field: Any, coefficient: Any) -> Any:
        def unless_uphill(flux: Any, slope: Any) -> Any:
            return library.where(flux * slope > 0, 0, flux)

        centre = field[1:-1, 1:-1]
        laplacian = 4 * centre - (field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2])
        flux_x = unless_uphill(laplacian[1:, 1:-1] - laplacian[:-1, 1:-1], centre[1:, 1:-1] - centre[:-1, 1:-1])
        flux_y = unless_uphill(laplacian[1:-1, 1:] - laplacian[1:-1, :-1], centre[1:-1, 1:] - centre[1:-1, :-1])
        return centre[1:-1, 1:-1] - coefficient * (flux_x[1:] - flux_x[:-1] + flux_y[:, 1:] - flux_y[:, :-1])

    inputs = RANDOM.random((388, 388, 160)), RANDOM.random((384, 384, 160))
    exact = diffused(np, *inputs)
    race(lambda _, *given: (diffused(jnp, *given),), (np.zeros_like(exact),), inputs, exact, 1e-12)


def nbody() -> None:
    bodies, steps, dt, softening = 100, 900, 2e-4, 0.1

    def acceleration_at(library: Any, position: Any, mass: Any) -> Any:
        apart = position - position[:, None]
        squared = (apart * apart).sum(2) + softening**2
        return (apart * (mass / (squared * library.sqrt(squared)))[..., None]).sum(1)

    def leap(library: Any, motion: Arrays, mass: Any) -> tuple[Arrays, Any]:
        position, velocity, acceleration = motion
        velocity = velocity + acceleration * (dt / 2)
        position = position + velocity * dt
        acceleration = acceleration_at(library, position, mass)
        velocity = velocity + acceleration * (dt / 2)
        x, y, z = (position[:, axis] - position[:, axis, None] for axis in range(3))
        later = library.arange(bodies) > library.arange(bodies)[:, None]
        potential = -library.where(later, mass * mass[:, None] / library.sqrt(x * x + y * y + z * z), 0).sum()
        energies = library.stack([0.5 * (mass[:, None] * velocity * velocity).sum(), potential])
        return (position, velocity, acceleration), energies

    def orbit(written: Arrays, mass: Any) -> Arrays:
        start = *written[1:], acceleration_at(jnp, written[1], mass)
        last, energies = jax.lax.scan(lambda motion, _: leap(jnp, motion, mass), start, length=steps)
        return energies, *last[:2]

    masses = RANDOM.uniform(0.1, 0.3, bodies)
    positions, velocities = RANDOM.random((2, bodies, 3))
    exact = np.zeros((steps, 2))
    state: Arrays = positions, velocities, acceleration_at(np, positions, masses)
    with np.errstate(divide="ignore"):
        for step in range(steps):
            state, exact[step] = leap(np, state, masses)
    race(orbit, (np.zeros_like(exact), positions, velocities), (masses,), exact, 1e-8)


def mandelbrot() -> None:
    side, iterations = 833, 200

    def escape(written: Arrays, x: Any, y: Any) -> Any:
        def iterate(iteration: Any, point: Arrays) -> Arrays:
            latest, real, imaginary = point
            bounded = real * real + imaginary * imaginary < 4
            return (
                jnp.where(bounded, iteration, latest),
                jnp.where(bounded, real * real - imaginary * imaginary + x, real),
                jnp.where(bounded, 2 * real * imaginary + y[:, None], imaginary),
            )

        return jax.lax.fori_loop(0, iterations, iterate, tuple(map(jnp.zeros_like, written)))

    axes = np.linspace(-2, 0.5, side), np.linspace(-1.25, 1.25, side)
    c = (axes[0] + 1j * axes[1][:, None]).ravel()
    exact, remaining, z = np.zeros((side, side), np.int64), np.arange(c.size), np.zeros_like(c)
    for count in range(iterations):
        exact.flat[remaining] = count
        z = z * z + c[remaining]
        inside = np.abs(z) < 2
        remaining, z = remaining[inside], z[inside]
    race(escape, (np.zeros_like(exact), *np.zeros((2, side, side))), axes, exact, 0, outliers=1e-3)


def atax() -> None:
    matrix, vector = RANDOM.random((10_000, 12_500)), RANDOM.random(12_500)
    race(lambda _, a, x: (a @ x @ a,), (np.zeros_like(vector),), (matrix, vector), matrix @ vector @ matrix, 1e-11)


def spmv() -> None:
    side = 262_144

    def multiply(_: Arrays, rows: Any, columns: Any, values: Any, x: Any) -> Arrays:
        return (jax.ops.segment_sum(values * x[columns], rows, side, indices_are_sorted=True),)

    rows, columns = RANDOM.integers(0, side, (2, 32 * side), np.int32)
    rows.sort()
    values, x = RANDOM.random(32 * side), RANDOM.random(side)
    race(multiply, (np.zeros(side),), (rows, columns, values, x), np.bincount(rows, values * x[columns], side), 1e-12)


def lbm2() -> None:
    rows, columns, relaxation = 500, 1000, 1.7
    lattice = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
    weights = [4 / 9, *[1 / 9] * 4, *[1 / 36] * 4]

    def collide_and_stream(library: Any, before: Any, solid: Any) -> Any:
        density = before.sum(0)
        u, v = (sum(along[axis] * before[i] for i, along in enumerate(lattice)) / density for axis in range(2))
        after = []
        for i, (x, y) in enumerate(lattice):
            projection = 3 * (x * u + y * v)
            settled = weights[i] * density * (1 + projection + 0.5 * projection**2 - 1.5 * (u * u + v * v))
            relaxed = before[i] + relaxation * (settled - before[i])
            leaving = library.where(solid, before[lattice.index((-x, -y))], relaxed)
            after.append(library.roll(leaving, (y, x), (0, 1)))
        return library.stack(after)

    def two_steps(written: Arrays, solid: Any) -> Arrays:
        odd = jax.lax.optimization_barrier(collide_and_stream(jnp, written[0], solid))
        return collide_and_stream(jnp, odd, solid), odd

    start = RANDOM.uniform(0.98, 1.02, (9, rows, columns)) * np.array(weights)[:, None, None]
    disc = np.hypot(np.arange(rows)[:, None] - rows // 2, np.arange(columns) - columns // 4) < columns // 16
    exact = collide_and_stream(np, collide_and_stream(np, start, disc), disc)
    race(two_steps, (start, np.zeros_like(start)), (disc,), exact, 1e-11)


def neo_aos_grad() -> None:
    mu, lame = 1.5, 2.5

    def energy(deformation: Any) -> Any:
        log_volume = jnp.log(jnp.linalg.det(deformation))
        return (0.5 * mu * ((deformation**2).sum((1, 2)) - 3) - mu * log_volume + 0.5 * lame * log_volume**2).sum()

    given = RANDOM.uniform(-0.2, 0.2, (300_000, 3, 3)) + np.eye(3)
    exact = mu * given + (lame * np.log(np.linalg.det(given)) - mu)[:, None, None] * np.linalg.inv(given).swapaxes(1, 2)
    race(lambda _, deformation: (jax.grad(energy)(deformation),), (np.zeros_like(given),), (given,), exact, 1e-12)


def lj() -> None:
    side, spacing, cutoff = 47, 1.1, 2.5
    box = spacing * side

    def forces(library: Any, positions: Any, neighbours: Any) -> Any:
        direct = positions[:, None] - positions[neighbours]
        nearest = direct - box * library.round(direct * (1 / box))
        squared = (nearest * nearest).sum(2, keepdims=True)
        inverse_square = 1 / squared
        inverse_sixth = inverse_square * inverse_square * inverse_square
        strength = 24 * inverse_square * inverse_sixth * (2 * inverse_sixth - 1)
        return (library.where(squared < cutoff**2, strength, 0) * nearest).sum(1)

    sites = np.indices((side,) * 3).reshape(3, -1).T
    offsets = np.array([each for each in itertools.product(range(-2, 3), repeat=3) if 1 <= np.dot(each, each) <= 5])
    lists = ((sites[:, None] + offsets) % side @ [side * side, side, 1]).astype(np.int32)
    inputs = spacing * sites + RANDOM.uniform(-0.1, 0.1, sites.shape), lists
    race(lambda _, *given: (forces(jnp, *given),), (np.zeros(sites.shape),), inputs, forces(np, *inputs), 1e-11)


if __name__ == "__main__":
    kernels = [jacobi_2d, heat_3d, hdiff, nbody, mandelbrot, atax, spmv, lbm2, neo_aos_grad, lj]
    with jax.enable_x64():
        {each.__name__: each for each in kernels}[sys.argv[1]]()
