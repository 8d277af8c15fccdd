"""Calls the exported graphs through ctypes.

usage: from_python.py LIBRARY [files]
"""

import ctypes
import sys
import tempfile
import unittest
from ctypes import byref, c_char_p, c_double, c_float, c_int16, c_int64, c_uint8, c_uint64, c_void_p

LIBRARY = ctypes.CDLL(sys.argv[1])
LIBRARY.scale_message.restype = LIBRARY.model_message.restype = ctypes.c_char_p


class Matrix(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("extents", c_int64 * 2), ("strides", c_int64 * 2))


class Vector(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("extent", c_int64), ("stride", c_int64))


class Calls(unittest.TestCase):
    def create(self, name):
        handle = c_void_p()
        self.assertEqual(getattr(LIBRARY, f"{name}_create")(byref(handle)), 0)
        self.addCleanup(getattr(LIBRARY, f"{name}_destroy"), handle)
        return handle

    def test_a_graph_runs_and_refuses(self):
        scale, x, y = self.create("scale"), (c_double * 6)(*range(6)), (c_double * 6)()
        to = Matrix(ctypes.addressof(y), (2, 3), (1, 2))
        self.assertEqual(LIBRARY.scale_run(scale, Matrix(ctypes.addressof(x), (2, 3), (1, 2)), c_double(2), to), 0)
        self.assertEqual(LIBRARY.scale_run(scale, Matrix(ctypes.addressof(x), (2, 3), (3, 1)), c_double(3), to), 1)
        self.assertIn(b"row_major or any_stride", LIBRARY.scale_message(scale))
        self.assertEqual(list(y), [0, 2, 4, 6, 8, 10])

    def test_integers_of_16_bits_wrap(self):
        samples = (c_int16 * 2)(300, -1)
        passed = Vector(ctypes.addressof(samples), 2, 1)
        self.assertEqual(LIBRARY.amplify_run(self.create("amplify"), c_int16(-300), passed), 0)
        self.assertEqual(list(samples), [-24464, 300])

    def test_a_bool_by_value_is_true_for_any_byte_but_zero(self):
        as_number, y = self.create("as_number"), c_int64()
        for byte in (0, 1, 2, 255):
            self.assertEqual(LIBRARY.as_number_run(as_number, c_uint8(byte), byref(y)), 0)
            self.assertEqual(y.value, byte != 0)

    @unittest.skipUnless("files" in sys.argv, "nlohmann-json is missing")
    def test_a_loaded_store_gets_only_the_weights_that_are_called_new(self):
        layer, model, seed = self.create("layer"), self.create("model"), c_uint64(1)
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/model.safetensors".encode()
            self.assertEqual((LIBRARY.model_save(model, path), LIBRARY.model_load(model, path)), (0, 0))
        self.assertEqual(LIBRARY.layer_initialize(layer, model, 0, seed, None), 1)
        for count, second, status in ((1, b"weight", 1), (2, None, 2), (-1, b"weight", 1), (2, b"weight", 0)):
            listed = (c_char_p * 2)(b"head", second)
            self.assertEqual(LIBRARY.layer_initialize_new(layer, model, 0, seed, None, count, listed), status)

    @unittest.skipUnless("files" in sys.argv, "nlohmann-json is missing")
    def test_weights_pass_through_a_file(self):
        saved, loaded, extents, values = self.create("model"), self.create("model"), (c_int64 * 1)(2), (c_float * 2)()
        self.assertEqual(LIBRARY.model_set(saved, b"w", b"float", 1, extents, (c_float * 2)(3, 4)), 0)
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/model.safetensors".encode()
            self.assertEqual(LIBRARY.model_load(loaded, path), 1)
            self.assertIn(path, LIBRARY.model_message(loaded))
            self.assertEqual((LIBRARY.model_save(saved, path), LIBRARY.model_load(loaded, path)), (0, 0))
        self.assertEqual(LIBRARY.model_get(loaded, b"w", b"float", 1, extents, values), 0)
        self.assertEqual(list(values), [3, 4])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
