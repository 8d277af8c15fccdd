"""Runs a program on one to four ranks of this machine.

usage: on_ranks.py MPIRUN PROGRAM CLASS
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

MPIRUN, PROGRAM = sys.argv.pop(1), sys.argv.pop(1)
# These let Open MPI run more ranks than cores, in a container, over shared memory alone.
OPEN_MPI = """--allow-run-as-root --oversubscribe --bind-to none
    --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1"""
# MPICH starts its ranks itself, and they use the loopback interface and shared memory.
MPICH = "-launcher fork -hosts 127.0.0.1 -iface lo -genv UCX_TLS self,sm"
VERSION = subprocess.run([MPIRUN, "--version"], capture_output=True, text=True).stdout
FLAGS = (MPICH if "HYDRA" in VERSION else OPEN_MPI if "Open" in VERSION else "").split()


def launch(ranks, *arguments):
    command = [MPIRUN, *FLAGS, "-n", str(ranks), PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


class OnRanks(unittest.TestCase):
    def output(self, ranks, *arguments):
        result = launch(ranks, *arguments)
        self.assertEqual(result.returncode, 0, f"on {ranks} ranks:\n{result.stdout}{result.stderr}")
        return result.stdout


class Cases(OnRanks):
    def test_all_pass_on_each_number_of_ranks(self):
        for ranks in (1, 2, 3, 4):
            self.assertEqual(self.output(ranks).count("SUCCESS"), ranks)


class OnDevice(OnRanks):
    def test_all_pass_on_each_number_of_ranks(self):
        for ranks in (1, 2, 3):
            self.assertEqual(self.output(ranks).count("SUCCESS"), ranks)


class Poisson(OnRanks):
    def solve(self, ranks, *arguments):
        return {
            name: float(value)
            for name, value in re.findall(r"(iterations|error|residual)=(\S+)", self.output(ranks, *arguments))
        }

    def test_it_converges_at_second_order(self):
        errors = [self.solve(2, points)["error"] for points in (31, 63, 127)]
        self.assertAlmostEqual(errors[0] / errors[1], 4, delta=0.05)
        self.assertAlmostEqual(errors[1] / errors[2], 4, delta=0.05)

    def test_every_number_of_ranks_takes_as_many_iterations_as_the_plain_loops(self):
        plain = self.solve(4, 101, "plain")
        self.assertGreater(plain["iterations"], 100)
        for ranks in (1, 2, 3, 4):
            found = self.solve(ranks, 101)
            self.assertEqual(found["iterations"], plain["iterations"])
            self.assertAlmostEqual(found["error"] / plain["error"], 1, delta=1e-4)

    def test_exact_sums_give_the_same_bits_even_if_ranks_own_nothing(self):
        for points, counts in [(50, (2, 3, 4)), (2, (3,))]:
            alone = self.solve(1, points, "exact")
            for ranks in counts:
                self.assertEqual(self.solve(ranks, points, "exact"), alone)

    def test_a_bad_size_gets_the_usage(self):
        result = launch(2, "12x")
        self.assertEqual(result.returncode, 2)
        self.assertIn("usage: poisson", result.stderr)


@unittest.skipUnless(Path("/usr/share/datasets/fashion-mnist").exists(), "Fashion-MNIST is missing")
class DataParallel(OnRanks):
    def test_two_ranks_follow_one(self):
        alone, together = ([float(each) for each in re.findall(r"\d+\.\d+", self.output(ranks))] for ranks in (1, 2))
        self.assertEqual(len(together), 20)
        # Rounding sets the runs apart slowly.
        for step, (first, second) in enumerate(zip(alone, together, strict=True)):
            self.assertAlmostEqual(first, second, delta=1e-5 if step < 10 else 0.02)
        self.assertGreater(together[-1], 0.82)


if __name__ == "__main__":
    unittest.main()
