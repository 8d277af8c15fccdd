"""Prints the time of one Lloyd iteration of scikit-learn on the gzipped IDX images in the file that is its argument."""

import gzip
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans


def main() -> None:
    pixels = np.frombuffer(gzip.decompress(Path(sys.argv[1]).read_bytes()), np.uint8, offset=16)
    points = pixels.reshape(-1, 784).astype(np.float32) / 255

    def seconds(iterations: int) -> float:
        model = KMeans(10, init=points[:10], n_init=1, max_iter=iterations, tol=0, algorithm="lloyd")
        start = time.perf_counter()
        model.fit(points)
        elapsed = time.perf_counter() - start
        if model.n_iter_ != iterations or (iterations == 20 and abs(model.inertia_ / 1952608.8 - 1) > 1e-4):
            sys.exit(f"scikit-learn is wrong: inertia {model.inertia_} after {model.n_iter_} iterations")
        return elapsed

    # The difference leaves out what a fit does only once: copying, centring and the final labels.
    print(f"scikit-learn {(min(seconds(20) for _ in range(4)) - min(seconds(1) for _ in range(4))) / 19:.4g}")


if __name__ == "__main__":
    main()
