"""Runs the training example as a user would.

usage: fashion.py PROGRAM CLASS
"""

import random
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

PROGRAM = sys.argv.pop(1)


def train(*arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Generated(InFolder):
    def setUp(self):
        super().setUp()
        self.labels = bytes(i % 10 for i in range(150))
        noise = random.Random(1)
        pixels = bytes(noise.randrange(60) + 190 * (p // 78 == label) for label in self.labels for p in range(784))
        for part in ("train", "t10k"):
            (self.folder / f"{part}-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, 150, 28, 28) + pixels)
            self.write_labels(part, self.labels)

    def write_labels(self, part, labels):
        (self.folder / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, len(labels)) + labels)

    def train(self, model, epochs, out):
        return train(model, "--epochs", epochs, "--data", self.folder, "--out", self.folder / out)

    def test_a_resumed_run_gives_the_same_bytes(self):
        for model in ("mlp", "cnn"):
            self.assertIn("accuracy=1.0", self.train(model, 12, "straight").stdout)
            self.train(model, 5, "resumed")
            self.assertIn("after epoch 5", self.train(model, 12, "resumed").stdout)
            first, second = (self.folder / out / f"{model}.safetensors" for out in ("straight", "resumed"))
            self.assertEqual(first.read_bytes(), second.read_bytes())
            curve = ElementTree.parse(second.with_suffix(".svg")).find("{*}polyline")
            self.assertEqual(len(curve.get("points").split()), 36)

    def test_a_damaged_checkpoint_is_named_and_kept(self):
        self.train("mlp", 1, "out")
        path = self.folder / "out" / "mlp.safetensors"
        path.write_bytes(cut := path.read_bytes()[:-100])
        result = self.train("mlp", 2, "out")
        self.assertEqual(result.returncode, 1)
        self.assertIn("mlp.safetensors", result.stderr)
        self.assertEqual(path.read_bytes(), cut)

    def test_bad_input_names_its_cause(self):
        self.assertIn("positive integer", self.train("mlp", "3x", "out").stderr)
        self.assertEqual(train("rnn").returncode, 2)
        for labels, words in [
            (self.labels[1:], "149 labels for 150 images"),
            (self.labels[1:] + b"\x0a", "the label 10"),
        ]:
            self.write_labels("t10k", labels)
            self.assertIn(words, self.train("mlp", 1, "out").stderr)


@unittest.skipUnless(Path("/usr/share/datasets/fashion-mnist").exists(), "Fashion-MNIST is missing")
class FashionMnist(InFolder):
    def accuracy(self, model):
        return float(train(model, "--out", self.folder).stdout.rsplit("accuracy=")[-1])

    def test_the_mlp_reaches_its_accuracy_in_ten_epochs(self):
        self.assertGreaterEqual(self.accuracy("mlp"), 0.865)

    def test_the_cnn_reaches_its_accuracy_in_three_epochs(self):
        self.assertGreaterEqual(self.accuracy("cnn"), 0.87)


if __name__ == "__main__":
    unittest.main()
