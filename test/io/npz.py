"""Checks .npz archives in both directions against NumPy, and that bad ones are refused.

usage: npz.py NPZ_COPY
"""

import io
import resource
import signal
import struct
import subprocess
import sys
import tempfile
import unittest
import warnings
import zipfile
from pathlib import Path

try:
    import numpy as np
except ImportError:
    print("skipped: Python's numpy is missing")
    sys.exit()

CODES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1", "c8", "c16"]
SHAPES = [(), (5,), (3, 0), (2, 3, 4), (2, 1, 3, 2, 1, 2)]
RANDOM = np.random.default_rng(0)
FILLED = 1 << 16  # the size of the float tensor "w" that the word `filled` starts the store with
CRC, STORED_SIZE, SIZE = 16, 20, 24  # offsets in an entry of the directory


def sample(code, shape):
    bits = RANDOM.integers(0, 2 if code == "b1" else 256, (*shape, np.dtype(code).itemsize), np.uint8)
    return bits.view(code).reshape(shape)


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def header(shape):
    return saved(np.lib.format.write_array_header_1_0, {"descr": "<f4", "fortran_order": False, "shape": shape})


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about duplicate names
        for name, contents in members:
            archive.writestr(name, contents)
    return file.getvalue()


def with_field(archive, offset, value):
    """Changes what the directory and its own header say of the last member."""
    changed = bytearray(archive)
    for start in (archive.rindex(b"PK\1\2"), archive.rindex(b"PK\3\4") - 2):
        struct.pack_into("<I", changed, start + offset, value)
    return bytes(changed)


class Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError


class Archives(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.source, self.target = Path(folder.name, "in.npz"), Path(folder.name, "out.npz")

    def run_copy(self, archive, *words, **options):
        self.source.write_bytes(archive)
        command = [sys.argv[1], self.source, self.target, *words]
        return subprocess.run(command, capture_output=True, errors="replace", timeout=60, **options)

    def copy(self, archive, *words):
        done = self.run_copy(archive, *words)
        self.assertEqual((done.returncode, done.stdout), (0, ""))
        with np.load(self.target) as arrays:
            return dict(arrays)

    def check_refused(self, archive, complaint, *words):
        done = self.run_copy(archive, *words)
        self.assertEqual(done.returncode, 1)
        self.assertIn(complaint, done.stdout)
        with np.load(self.target) as after:
            self.assertEqual({name: set(after[name]) for name in after}, {"w": {7}} if "filled" in words else {})

    def check_same(self, got, wanted):
        self.assertEqual(list(got), list(wanted))
        for name, array in wanted.items():
            native = array.astype(array.dtype.newbyteorder("="))
            self.assertEqual((got[name].dtype, got[name].shape), (native.dtype, native.shape), name)
            self.assertEqual(got[name].tobytes(), native.tobytes(), name)

    def test_every_type_shape_and_order_passes_both_ways(self):
        arrays = {f'{code}/"é😀{shape}': sample(code, shape) for code in CODES for shape in SHAPES}
        arrays |= {f"{name}.npy": it.astype(it.dtype.newbyteorder(">"), order="F") for name, it in arrays.items()}
        arrays["large"] = sample("f8", (300, 200))
        for save, words, method in (
            (np.savez, ["compressed"], zipfile.ZIP_DEFLATED),
            (np.savez_compressed, [], zipfile.ZIP_STORED),
            (np.savez_compressed, ["memory"], zipfile.ZIP_STORED),
        ):
            self.check_same(self.copy(saved(save, **arrays), *words), arrays)
            with zipfile.ZipFile(self.target) as archive:
                self.assertEqual({it.compress_type for it in archive.infolist()}, {method})
                self.assertEqual({it.date_time for it in archive.infolist()}, {(1980, 1, 1, 0, 0, 0)})

    def test_an_archive_may_be_empty_or_come_through_a_pipe(self):
        self.assertEqual(self.copy(saved(np.savez)), {})
        pipe = Pipe()
        np.savez_compressed(pipe, np.arange(3))
        self.check_same(self.copy(pipe.getvalue()), {"arr_0": np.arange(3)})

    def test_other_archivers_may_pad_an_archive_and_fill_in_more_of_a_header(self):
        pipe = Pipe()
        np.savez_compressed(pipe, x=np.arange(3))
        archive = bytearray(pipe.getvalue())
        struct.pack_into("<I", archive, SIZE - 2, len(saved(np.save, np.arange(3))))  # as libarchive does
        self.check_same(self.copy(archive + bytes(512)), {"x": np.arange(3)})

    def test_zip64_passes_both_ways(self):
        """More than 65,535 members need its directory."""
        one = saved(np.save, np.int8(5))
        done = self.run_copy(zipped(*((f"{i}.npy", one) for i in range(65540)), method=zipfile.ZIP_STORED))
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertIn(b"PK\6\6", self.target.read_bytes()[-200:])
        with np.load(self.target) as arrays:
            self.assertEqual((len(arrays.files), arrays["65539"]), (65540, 5))

    def test_one_array_loads_whatever_the_others_hold(self):
        archive = saved(np.savez, note=np.array([{}]), w=np.float16([[1, 2], [3, 4]]).T)
        self.check_same(self.copy(archive, "one"), {"flat": np.float32([1, 3, 2, 4])})
        self.check_refused(saved(np.savez, a=1, b=2), '"w" is missing from the archive, which has "a", "b"', "one")

    def test_the_tensors_of_a_store_are_overwritten_and_must_all_be_there(self):
        arrays = {"w": sample("f4", (FILLED,)), "new": np.arange(2)}
        self.check_same(self.copy(saved(np.savez_compressed, **arrays), "filled"), arrays)
        self.check_refused(saved(np.savez, v=1), '"w" is missing from the file', "filled")
        self.check_refused(saved(np.savez, w=np.float32([1])), "<f4[1] in the file, but float[65536]", "filled")

    def test_float64_rounds_only_on_request(self):
        w, z = RANDOM.normal(size=FILLED), np.array([[0.1 + 0.2j, 3j], [1, 2]], ">c16").T
        archive = saved(np.savez, w=w, z=z)
        self.check_refused(archive, "narrow_to_float", "filled")
        self.check_refused(archive, "narrow_to_float", "one")
        self.check_same(self.copy(archive, "filled", "narrow"), {"w": w.astype("f4"), "z": z.astype("c8")})
        self.check_same(self.copy(archive, "one", "narrow"), {"flat": w.astype("f4")})
        too_large = saved(np.savez, w=w, z=[0, 1e39j])
        self.check_refused(too_large, '"z": element 1 has the value 1e+39, which overflows', "filled", "narrow")

    def test_a_bomb_is_refused_before_it_is_inflated(self):
        claimed = with_field(zipped(("w.npy", header((1 << 29,)))), SIZE, 128 + (1 << 31))
        for words in ([], ["one"]):
            self.check_refused(claimed, "most_inflated_bytes", *words)
        self.check_refused(claimed, "but float[65536] in the store", "filled")
        zeros = saved(np.savez_compressed, w=np.zeros(FILLED, "f4"))
        self.check_refused(zeros, "most_inflated_bytes", "tight")
        self.assertFalse(self.copy(zeros)["w"].any())
        self.assertFalse(self.copy(zeros, "tight", "filled")["w"].any())

    def test_a_bad_archive_is_refused_and_changes_nothing(self):
        w, good = ("w.npy", saved(np.save, np.ones(FILLED, "f4"))), header((2,)) + bytes(8)
        whole, plain = zipped(w, ("x.npy", good)), zipped(w, ("x.npy", good), method=zipfile.ZIP_STORED)
        many = zipped(*((f"{i}.npy", good) for i in range(2000)))
        for archive, complaint in (
            (b"", "it is empty"),
            (w[1], "it is a .npy file"),
            (b"some text that is long enough", "it is no .npz file"),
            (whole[:-1], "damaged or cut short"),
            (many + many[-22:] * 2000, "is there many times"),
            (with_field(whole, CRC, 1), '"x": it is damaged: CRC error'),
            (with_field(zipped(w, ("x.npy", header((0,)))), CRC, 1), "CRC error"),
            (plain.replace(b"\0\0\x80\x3f", b"\0\0\x80\x40", 1), '"w": it is damaged: CRC error'),
            (with_field(zipped(w, ("x.npy", good[:-4])), SIZE, len(good)), '"x": it is '),
            (with_field(zipped(w, ("x.npy", good + bytes(99))), SIZE, len(good)), "longer than the archive says"),
            (with_field(plain, STORED_SIZE, len(w[1])), "overlaps another member"),
            (with_field(whole, 8, 1 | 8 << 16), '"x": cannot open it: No password'),
            (zipped(w, ("x.npy", good[:-1])), "cut short by 1"),
            (zipped(w, ("x.npy", good + good)), "136 more bytes follow"),
            (zipped(w, ("x.npy", header((1 << 40,)))), "cut short"),
            (zipped(w, w), '"w" is in the archive twice'),
            (zipped(w, ("w", w[1])), '"w" is in the archive twice'),
            (zipped(w, ("x.npy", saved(np.save, np.array([{}])))), "pickled Python objects"),
            (zipped(w, ("x.npy", saved(np.save, np.array(["text"])))), 'has the type "<U4"'),
            (zipped(w, ("data.pkl", b"\x80\x02}q")), 'the member "data.pkl": it is no .npy file'),
        ):
            with self.subTest(complaint):
                self.check_refused(archive, complaint, "filled")

    def test_a_failed_save_leaves_the_old_file(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.target.write_bytes(b"old")
        for size, words, complaint in (
            (2000, [], "File too large"),
            (200_000, [], "File too large"),
            (200_000, ["compressed"], "File too large"),
            (1, ["null"], "has a null character"),
            (1, ["latin"], "must be UTF-8"),
        ):
            done = self.run_copy(saved(np.savez, sample("u1", (size,))), *words, preexec_fn=limit_files)
            self.assertIn(complaint, done.stdout)
            self.assertEqual(self.target.read_bytes(), b"old")
            self.assertEqual(set(self.target.parent.iterdir()), {self.source, self.target})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
