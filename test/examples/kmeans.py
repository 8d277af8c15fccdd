"""Runs the k-means example as a user would. usage: kmeans.py PROGRAM [TEST_CLASS]"""

import gzip
import re
import struct
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

PROGRAM = sys.argv.pop(1)
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")


def idx(*extents, code=8):
    return struct.pack(f">2x2B{len(extents)}I", code, len(extents), *extents)


# Twenty images of 1 x 2 pixels, in pairs that differ by 2 in one pixel.
PIXELS = bytes(value for offset in (0, 2) for i in range(10) for value in (25 * i, offset))
GOOD = idx(20, 1, 2) + PIXELS


def only_row_of(picture):
    """The pixels of a grey PNG of one row, where each filter predicts from the pixel on the left or not at all."""
    kind, *differences = zlib.decompress(picture[41:-16])
    row = [0]
    for difference in differences:
        row.append((difference + [0, row[-1], 0, row[-1] // 2, row[-1]][kind]) % 256)
    return row[1:]


class Example(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_on(self, path):
        return subprocess.run([PROGRAM, path], cwd=self.folder, capture_output=True, text=True)

    def run_with(self, content):
        (self.folder / "images").write_bytes(content)
        return self.run_on("images")

    def figures(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)
        sizes = re.search("cluster sizes: (.*)", result.stdout)[1].split()
        return float(result.stdout.splitlines()[-1].removeprefix("inertia=")), [int(size) for size in sizes]


class Files(Example):
    def test_plain_and_gzipped_files_give_the_exact_clusters(self):
        in_two_members = gzip.compress(GOOD[:20]) + gzip.compress(GOOD[20:])
        for content in (GOOD, gzip.compress(GOOD), in_two_members, idx(20, 2) + PIXELS):
            inertia, sizes = self.figures(self.run_with(content))
            self.assertAlmostEqual(inertia, 20 / 255**2, delta=2e-6)
            self.assertEqual(sizes, [2] * 10)

    def test_the_picture_shows_the_centroids(self):
        self.assertIn("plan: ", self.run_with(GOOD).stdout)
        picture = (self.folder / "centroids.png").read_bytes()
        self.assertEqual(struct.unpack(">2I", picture[16:24]), (20, 1))
        self.assertEqual(only_row_of(picture), [v for i in range(10) for v in (25 * i, 1)])

    def test_an_empty_cluster_keeps_its_centroid(self):
        self.assertEqual(self.figures(self.run_with(idx(12, 1, 1) + bytes(12))), (0, [12] + [0] * 9))

    def test_a_bad_file_gets_a_message_that_names_the_cause(self):
        packed = gzip.compress(GOOD)
        for content, cause in [
            (b"", "is empty"),
            (GOOD[:9], "ends inside its header"),
            (GOOD[:-1], "need 40 bytes, and it has 39"),
            (GOOD + b"x", "has data beyond"),
            (packed[:-12], "truncated"),
            (packed[:-4], "truncated"),
            (packed[:-8] + bytes(4) + packed[-4:], "corrupt"),
            (b"\x89PNG\r\n", "not an IDX file"),
            (idx(20, 1, 2, code=13) + PIXELS * 4, "type code is 13"),
            (idx(40) + PIXELS, "labels"),
            (idx(20, 0, 2), "has no pixels"),
            (idx(2**32 - 1, 2**32 - 1, 2**32 - 1), "the limit is"),
            (idx(4, 5, 2) + PIXELS, "at least 10 images"),
        ]:
            with self.subTest(cause):
                result = self.run_with(content)
                self.assertEqual(result.returncode, 1)
                self.assertIn(cause, result.stderr)
        self.assertIn("No such file", self.run_on("absent").stderr)
        self.assertIn("Is a directory", self.run_on(".").stderr)


class FashionMnist(Example):
    @unittest.skipUnless(FASHION_MNIST.exists(), "Fashion-MNIST is not installed")
    def test_twenty_iterations_reach_the_known_clusters(self):
        inertia, sizes = self.figures(self.run_on(FASHION_MNIST))
        self.assertAlmostEqual(inertia / 1952608.8, 1, delta=1e-5)
        for size, known in zip(sizes, [5062, 7441, 6427, 6231, 7759, 8808, 6894, 3095, 5164, 3119], strict=True):
            self.assertAlmostEqual(size, known, delta=5)


if __name__ == "__main__":
    unittest.main()
