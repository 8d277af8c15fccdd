"""The rows of bench/run: what each one runs, and against whom."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from against import row_against, small_calls_against
from applications import decode, epoch, kmeans, poisson
from awkward import BUILDS, sweep
from compile_times import COMPILERS, SUBJECTS, WITH_LIBRARY, compile_time
from programs import Times, race, race_kernel, with_python_peers
from scaling import scale, scale_kernel

PYTHON_PEERS = {"jax": "jax_peers", "onnxruntime": "onnx_peers", "pytorch": "torch_peers"}


@dataclass(frozen=True)
class Row:
    measure: Callable[[], Times]
    peers: tuple[str, ...]
    flops: float = 0  # in float: one in double counts twice
    traffic: tuple[int, int] | None = None  # the bytes that have to move, and the size of the data
    command: tuple[str, ...] = ()  # the program in C++ and its arguments, if the row is one
    beside: str | None = None  # a peer whose ratio is printed too, but is never the row's


def contest(command: str, peers: str, flops: float = 0, traffic: tuple[int, int] | None = None) -> Row:
    """The peers in Python take the same command as the program."""
    words, names = tuple(command.split()), tuple(peers.split())
    scripts = tuple(PYTHON_PEERS[name] for name in names if name in PYTHON_PEERS)
    return Row(partial(with_python_peers, partial(race, *words), scripts, *words), names, flops, traffic, words)


def model(name: str, flops: float) -> Row:
    measure = partial(with_python_peers, partial(race, name), ("model_peers",), name)
    return Row(measure, ("onnxruntime", "pytorch"), flops, command=(name,))


def adam(size: int) -> Row:
    return contest(f"adam {size}", "eigen jax", traffic=(28 * size, 16 * size))


def gemm(side: int) -> Row:
    return contest(f"gemm {side}", "eigen libxsmm openblas blis onednn pytorch", 2 * side**3)


def kernel(name: str) -> Row:
    if name not in KERNELS_IN_JAX.split():
        return Row(partial(race_kernel, name), ("loop",))
    return Row(partial(race_kernel, name, scripts=("jax_kernels",)), ("loop", "jax"), beside="jax")


def kernel_rows(prefix: str, names: str, row: Callable[[str], Row]) -> dict[str, Row]:
    return {f"{prefix}-{name.replace('_', '-')}": row(name) for name in names.split()}


MIB = 2**20
HEADLINE = {
    "adam-4k": adam(4096),
    "adam-16m": adam(2**24),
    "black-scholes": contest("black_scholes", "eigen jax", traffic=(20 * MIB, 20 * MIB)),
    "softmax": contest("softmax", "eigen jax onnxruntime pytorch", traffic=(4 * MIB, 4 * MIB)),
    "layer-norm": contest("layer_norm", "eigen jax onnxruntime pytorch", traffic=(4 * MIB, 4 * MIB)),
    "jacobi-1": contest("jacobi", "eigen jax", traffic=(64 * MIB, 64 * MIB)),
    "jacobi-16": contest("jacobi 16", "eigen jax", 16 * 8 * 2046**2),
    **{f"gemm-{side}": gemm(side) for side in (16, 64, 256, 1024)},
    "tiny-mlp": contest("small_nets mlp", "eigen", 2 * 64 * (16 + 64 + 4)),
    "lstm-step": contest("small_nets lstm", "eigen", 2 * (128 * 33 + 32)),
    "train-step": contest("train_step", "eigen jax pytorch", 2 * 64 * 256 * (2 * 784 + 3 * 10)),
    "resnet-18": model("resnet", 2 * 1_814_073_344),
    "minilm": model("minilm", 2 * 6 * 128 * 384 * (4 * 384 + 2 * 1536 + 2 * 128)),
}
GAINS = (
    "bands slices channels-last winograd wavefronts inlining interleaving vector-math streaming tiles kept-weights"
    " unrolling inner-scans recomputation chains own-rank double-buffering borders inner-gathers instruction-order"
    " skipping inner-scatters long-kernels paired-fields integer-vectors literal-operands"
)
LOOPS = {
    "scans": "biquad rows pendulum cumsum",
    "matrices": "products-2 products-3 products-4 products-6 products-8 transposes-2 transposes-3 transposes-8",
    "structs": "cross directions complex grey",
    "indices": "elements triples columns interpolate histogram deposit",
    "integers": "choice bytes count sum cast iota division",
    "axes": "argmax middle downsample permute",
    "order": "sort-8 sort-64 sort-long argsort-8 argsort-long top search einsum",
    "borders": "plane cube",
    "powers": "fraction cube root",
    "complex": "product quotient phase overlap applied links",
}
KERNELS = (
    "jacobi_2d heat_3d hdiff vadv cavity_flow seidel_2d nbody mandelbrot atax gemver spmv lu lbm2 swe2d weno adjoint"
    " neo_aos_grad newton_scan lj solve10"
)
FURTHER_KERNELS = (
    "d3q19 d2q9_structs fdtd seismic phase_field line_solves lorenz shortest_paths wave_adjoint ellpack bilinear"
    " springs particles chemistry_rows chemistry_structs"
)
SOLVERS = "cholesky triangular_solve conjugate_gradients"
KERNELS_IN_JAX = "jacobi_2d heat_3d hdiff nbody mandelbrot atax spmv lbm2 neo_aos_grad lj"
KERNELS_ON_THREADS = "mandelbrot swe2d weno neo_aos_grad newton_scan lj solve10"
OTHERS = {
    "threads-gemm-1024": contest("gemm 1024 threads", "one-thread"),
    "threads-black-scholes": contest("black_scholes threads", "one-thread"),
    "checkpoints": replace(contest("checkpoints", "tape forward"), beside="forward"),
    "complex-gemm-256": contest("complex_gemm", "openblas", 8 * 256**3),
    **{f"fft-{name}": contest(f"fft {name}", "fftw") for name in ("4k", "1m", "rows", "plane")},
    "haversine": contest("loops_functions haversine", "loop"),
    "haversine-float": contest("loops_functions haversine-float", "loop"),
    "poisson": Row(poisson, ("fortran",)),
    "kmeans": Row(kmeans, ("scikit-learn",)),
    "gpt2-decode": Row(decode, ("pytorch",)),
    **{f"epoch-{name}": Row(partial(epoch, name), ("pytorch",)) for name in ("mlp", "cnn")},
    **{f"narrow-{name}": contest(f"narrow_weights {name}", "float") for name in ("row", "transposed", "batch")},
    **{f"user-{body}": contest(f"user_op {body}", "built-in") for body in ("exp", "gelu", "polynomial")},
    **{
        f"loop-{family}-{name}": contest(f"loops_{family} {name}", "loop")
        for family, names in LOOPS.items()
        for name in names.split()
    },
    **{
        f"linalg-{name}": contest(f"linalg_small {name}", "eigen")
        for name in ("solve-3", "solve-8", "implicit-16", "eigh-3")
    },
    "linalg-solve-2000": contest("linalg_large solve-2000", "lapack"),
    **{f"linalg-gram-{of}": contest(f"linalg_large gram-{of}", "two-matrices") for of in ("rows", "columns")},
    **kernel_rows("kernels", KERNELS, kernel),
    **kernel_rows("solvers", SOLVERS, kernel),
    **kernel_rows("further", FURTHER_KERNELS, kernel),
    **kernel_rows("tenfold", KERNELS, lambda name: Row(partial(scale_kernel, name), ("loop",))),
    **kernel_rows(
        "threads-kernels", KERNELS_ON_THREADS, lambda name: Row(partial(race_kernel, name, "_threads"), ("one-thread",))
    ),
    **{f"gain-{name}": contest(f"gains {name}", "without") for name in GAINS.split()},
    **{f"scale-{name}": Row(partial(scale, *row.command), ()) for name, row in HEADLINE.items()},
    **{f"against-{name}": Row(partial(row_against, *row.command), ("before",)) for name, row in HEADLINE.items()},
    "small-calls": Row(small_calls_against, ("before",)),
    **{f"sweep-{compiler}{level}": Row(partial(sweep, compiler, level), ("eigen",)) for compiler, level in BUILDS},
} | {
    f"compile-{prefix}{name}-{compiler}": Row(
        partial(compile_time, compiler, bool(prefix), *SUBJECTS[name]), ("xsimd-only",)
    )
    for compiler in COMPILERS
    for prefix, names in (("", tuple(SUBJECTS)), ("precompiled-", WITH_LIBRARY))
    for name in names
}
