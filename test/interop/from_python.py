"""Calls the exported graphs through their generated module.

usage: from_python.py LIBRARY CMAKE [files]
"""

import ctypes
import importlib
import inspect
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

try:
    import numpy as np
except ImportError:
    print("skipped: Python's numpy is missing")
    sys.exit()

LIBRARY, CMAKE = Path(sys.argv[1]), sys.argv[2]
GENERATOR = Path(__file__).resolve().parents[2] / "tools/cmake/export/generate.cmake"
sys.dont_write_bytecode = True
sys.path.insert(0, str(LIBRARY.parent))
graphs = importlib.import_module("graphs")
needs_files = unittest.skipUnless("files" in sys.argv, "nlohmann-json is missing")


def bfloat16(*values):
    return (np.float32(values).view("u4") >> 16).astype("u2").view("V2")


class Case(unittest.TestCase):
    def setUp(self):
        self.x, self.y = np.arange(6.0).reshape(3, 2).T, np.zeros((2, 3), order="F")
        self.total = np.zeros((), "i8")
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def check_raises(self, kind, words, function, /, *arguments, **named):
        with self.assertRaises(kind) as caught:
            function(*arguments, **named)
        self.assertIn(words, str(caught.exception))


class Calls(Case):
    def test_the_members_of_structs_of_ports_are_keywords(self):
        flux, total = np.zeros(2), np.ones(())
        left = {"left_gamma": 1.5, "left_rho": np.array([2.0, 4.0]), "left_is_ideal": True}
        graphs.push(time=100, count=6, dt=0.5, offset=0.25, total=total, flux=flux, I=-10, **left)
        self.assertEqual([*flux, total], [-6.75, -3.75, 104])

    def test_arguments_go_by_position_or_by_keyword(self):
        graphs.scale(self.x, 2, self.y)
        np.testing.assert_array_equal(self.y, 2 * self.x)
        graphs.scale(self.x, y=self.y, factor=np.float32(0.5))
        np.testing.assert_array_equal(self.y, self.x / 2)
        self.check_raises(TypeError, "'y'", graphs.scale, self.x, 2)
        self.check_raises(TypeError, "'facter'", graphs.scale, self.x, facter=2, y=self.y)
        self.check_raises(TypeError, "multiple values", graphs.scale, self.x, 2, self.y, x=self.x)
        self.check_raises(TypeError, "too many", graphs.scale, self.x, 2, self.y, self.y)

    def test_strides_are_followed(self):
        whole, cells = np.zeros((4, 7)), np.ones((2, 3), [("a", "f8"), ("b", "f8")])
        for x in (self.x, self.x[::-1, ::-1], np.broadcast_to(3.0, (2, 3)), cells["b"], self.x.copy("C")):
            graphs.scale_any(x, 2, whole[::2, 5::-2])
            np.testing.assert_array_equal(whole[::2, 5::-2], 2 * x)
            self.assertEqual(whole.sum(), 2 * x.sum())
        graphs.scale(np.ones((0, 3)), 2, np.ones((0, 3)))
        graphs.scale(self.x[:, :1], 4, self.y[:, 1:2])
        self.assertEqual(self.y.tolist(), [[0, 0, 0], [0, 4, 0]])

    def test_no_array_is_converted_or_copied(self):
        frozen, unaligned = self.y.copy("F"), np.zeros(49, "u1")[1:].view("f8").reshape(3, 2).T
        frozen.flags.writeable = False
        for y, kind, words in (
            (self.y.astype("f4"), TypeError, "scale: y: it takes float64, not float32"),
            (self.y.astype(">f8"), TypeError, "not >f8"),
            (self.y.tolist(), TypeError, "not list"),
            (np.ma.array(self.y), TypeError, "not MaskedArray"),
            (self.y.ravel(), ValueError, "it has rank 2, but the array has the shape (6,)"),
            (frozen, ValueError, "read-only"),
            (np.zeros((3, 2), "f8,u1").T["f0"], ValueError, "no whole element"),
            (unaligned, ValueError, "not aligned"),
            (self.y.copy("C"), ValueError, "row_major or any_stride"),
            (self.y[:, :2], ValueError, "has extent 2"),
            (self.x[:, ::-1], ValueError, "overlap"),
        ):
            with self.subTest(words):
                self.check_raises(kind, words, graphs.scale, self.x, 2, y)
        self.check_raises(TypeError, "x: it takes float64, not int64", graphs.scale, self.x.astype("i8"), 2, self.y)
        self.check_raises(TypeError, "takes bfloat16", graphs.widen, 1, np.zeros(2, "u1,u1"), np.zeros(2, "u4"))
        self.assertFalse(self.y.any())

    def test_scalars_of_each_kind_pass(self):
        samples, z, y = np.int16([300, -1]), np.array([1 + 2j, 0, 3])[::-2], np.zeros(2, "u4")
        graphs.amplify(np.array(-300), samples)
        graphs.turn(2j, z)
        graphs.widen(1.5, bfloat16(2, 256), y)
        graphs.as_number(np.True_, self.total)
        self.assertEqual((samples.tolist(), z.tolist()), ([-24464, 300], [6j, -4 + 2j]))
        self.assertEqual((y.tolist(), self.total), ([3, 384], 1))

    def test_a_scalar_keeps_its_kind_and_its_size(self):
        samples, y = np.int16([1]), np.zeros(1, "u4")
        self.check_raises(OverflowError, "40000 does not fit", graphs.amplify, 40000, samples)
        self.check_raises(OverflowError, "float16", graphs.widen, 1e5, bfloat16(1), y)
        self.check_raises(OverflowError, "complex64", graphs.turn, 1e39j, np.zeros(1, "c16"))
        self.check_raises(TypeError, "factor: it takes one int16_t, not float", graphs.amplify, 1.5, samples)
        for factor in (1j, "2", None, True, self.x):
            self.check_raises(TypeError, "factor: it takes one double", graphs.scale, self.x, factor, self.y)
        self.check_raises(TypeError, "one bool", graphs.as_number, 1, self.total)
        self.check_raises(TypeError, "int64 with the shape (), not int", graphs.as_number, True, 0)
        self.check_raises(ValueError, "rank 0", graphs.as_number, True, np.zeros(2, "i8"))

    def test_a_bfloat16_by_value_is_rounded_once(self):
        convert = graphs._Number("", "bfloat16")
        values = (1 + 2**-8, 1 + 2**-8 + 2**-40, -0.0, 2**-133, np.inf)
        self.assertEqual([convert(each).value for each in values], [0x3F80, 0x3F81, 0x8000, 1, 0x7F80])
        self.check_raises(OverflowError, "bfloat16", convert, 3.4e38)

    def test_dims_and_foreign_ports_are_integers_and_what_cpp_throws_is_raised(self):
        flags = np.array([True, False, True])
        graphs.tally(n=4, int=2, status=flags, N=200, _total=self.total)
        self.assertEqual(self.total, 2000 + 2 + 6 + 200)
        self.check_raises(RuntimeError, "no such ticket", graphs.tally, 4, -1, flags, 0, self.total)
        self.check_raises(OverflowError, "int64_t", graphs.tally, 2**64 + 4, 2, flags, 0, self.total)

    def test_a_program_reserves_and_is_released(self):
        graphs.scale.reserve(m=10, n=10)
        self.check_raises(TypeError, "'n'", graphs.scale.reserve, m=10)
        self.check_raises(TypeError, "scale: n: it takes one int64_t", graphs.scale.reserve, 1, 1.5)
        graphs.scale.release()
        graphs.scale(self.x, 1, self.y)
        np.testing.assert_array_equal(self.y, self.x)
        self.assertRegex(graphs.scale.instruction_set(), r"^\w+$")

    def test_threads_share_no_program(self):
        def work(factor):
            x, y = np.ones((20_000 + factor, 2), order="F"), np.empty((20_000 + factor, 2), order="F")
            return all(graphs.scale(x, factor + i, y) or (y == factor + i).all() for i in range(20))

        with ThreadPoolExecutor(3) as pool:
            self.assertTrue(all(pool.map(work, (100, 200, 300))))

    def test_c_takes_any_byte_but_zero_as_true(self):
        for byte in (0, 1, 2, 255):
            graphs.as_number._handle().call("run", ctypes.c_uint8(byte), ctypes.c_void_p(self.total.ctypes.data))
            self.assertEqual(self.total, byte != 0)


class Names(Case):
    def test_keywords_builtins_and_repeated_names_work(self):
        self.assertEqual(str(inspect.signature(graphs.lambda_)), "(from__, from_)")
        graphs.lambda_(from__=True, from_=self.total)
        self.assertEqual(self.total, 1)
        graphs.len(self=False, self_=self.total)
        self.assertEqual(self.total, 0)
        self.check_raises(TypeError, "arg_", graphs.tally.reserve)
        self.assertLessEqual({"lambda_", "len", "model", "scale"}, set(dir(graphs)))
        self.check_raises(AttributeError, "but not scael", getattr, graphs, "scael")


class Stores(Case):
    def test_weights_are_made_set_and_read(self):
        store, x, y = graphs.model(), np.float32([[1, 2, 3]]), np.zeros((1, 2), "f4")
        self.check_raises(ValueError, "not in the store", graphs.layer, store, x, y)
        graphs.layer.initialize(store, seed=1)
        self.assertEqual(store.get("weight", (3, 2), np.float32).tolist(), [[1, 1]] * 3)
        store.set("weight", np.float32([[1, 0, 0], [0, 1, 1]]).T)
        graphs.layer(p=store, x=x, y=y)
        self.assertEqual(y.tolist(), [[1, 5]])
        self.check_raises(ValueError, "not double[3, 2]", store.set, "weight", np.ones((3, 2)))
        self.check_raises(TypeError, ">f4", store.set, "weight", np.ones((3, 2), ">f4"))
        self.check_raises(TypeError, "not list", store.set, "other", [1])
        self.check_raises(ValueError, "null character", store.get, "weight\0s", (3, 2), "f4")
        self.check_raises(ValueError, "is missing", store.get, "other", (), "f4")
        self.check_raises(TypeError, "p: it takes a store", graphs.layer, {}, x, y)

    def test_a_second_store_gets_weights_with_a_dim(self):
        first, second, y = graphs.model(), graphs.model(), np.zeros(1, "f4")
        first.set("a", np.float32(0.5))
        self.check_raises(ValueError, "needs the value of dim", graphs.lookup.initialize, second, which=1)
        self.check_raises(TypeError, "'k'", graphs.lookup.initialize, second, which=1, k=3)
        graphs.lookup.initialize(second, which=1, n=3)
        graphs.lookup(first, second, y)
        self.assertEqual(y, 6.5)

    @needs_files
    def test_weights_pass_through_a_file(self):
        saved, loaded, path = graphs.model(), graphs.model(), self.folder / "model.safetensors"
        saved.set("w", bfloat16(3, 4))
        self.check_raises(OSError, str(path), loaded.load, path)
        saved.save(path)
        loaded.load(str(path))
        self.assertEqual(loaded.get("w", 2, np.float32).tolist(), [3, 4])
        self.check_raises(ValueError, "weight", graphs.layer.initialize, loaded)
        self.check_raises(ValueError, "weight", graphs.layer.initialize, loaded, new_weights=["head"])
        graphs.layer.initialize(loaded, new_weights=["head", "weight"])
        graphs.layer.initialize(loaded, new_weights="weight")

    def test_c_refuses_a_bad_list_of_prefixes(self):
        store, prefixes = graphs.model(), (ctypes.c_char_p * 2)(b"head", None)
        start = ("initialize_new", store._handle.pointer, 0, ctypes.c_uint64(1), None)
        self.check_raises(RuntimeError, "null pointer", graphs.layer._handle().call, *start, 2, prefixes)
        self.check_raises(ValueError, "negative", graphs.layer._handle().call, *start, -1, prefixes)


class Files(Case):
    def generate(self, name, library, manifest):
        source = self.folder / "graphs.o"
        source.write_text(f"\nweft-export {manifest} end\n")
        settings = (f"-Dlibrary={name}", f"-Dshared_library={library}", f"-Dobjects={source}")
        return subprocess.run([CMAKE, *settings, "-P", GENERATOR], capture_output=True, text=True, check=True).stderr

    def test_the_module_uses_the_library_beside_it(self):
        shutil.copy(graphs.__file__, self.folder)
        command = [sys.executable, "-c", "import graphs; graphs.model(); print(graphs._LIBRARY._name)"]
        self.assertIn(b"in the same folder", subprocess.run(command, cwd=self.folder, capture_output=True).stderr)
        copy = shutil.copy(LIBRARY, self.folder.resolve())
        self.assertEqual(subprocess.check_output(command, cwd=self.folder, text=True), f"{copy}\n")

    def test_a_file_of_the_user_stays(self):
        (self.folder / "mine.py").write_text("x = 1\n")
        self.assertIn("your own file", " ".join(self.generate("mine", self.folder / "a.so", "store model").split()))
        self.assertEqual((self.folder / "mine.py").read_text(), "x = 1\n")

    def test_a_graph_on_a_device_takes_only_cuda_arrays(self):
        """The host's library stands in for a device's, under a name that needs quoting."""
        library = shutil.copy(LIBRARY, self.folder / 'a "b".so')
        ports = "x:array:double:2:col_major:in factor:value:double:0:any_stride:in y:array:double:2:col_major:out"
        listed = " ".join(f"parameter:{each}" for each in ports.split())
        self.generate("global", library, f"graph scale type:double:real flag:device {listed}")
        sys.path.append(str(self.folder))
        scale = importlib.import_module("global_").scale
        x, y = (SimpleNamespace(__cuda_array_interface__=each.__array_interface__) for each in (self.x, self.y))
        self.check_raises(TypeError, "__cuda_array_interface__", scale, self.x, 2, y)
        scale.set_stream(None)
        scale(x, 2, y)
        scale.synchronize()
        np.testing.assert_array_equal(self.y, 2 * self.x)
        self.check_raises(ValueError, "<weft/cuda.hpp>", graphs.model().upload)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
