"""All families at once, from several Python threads."""

import functools
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from arrays import host, on, random_array
from stress.workloads import TABLE, assert_right, call_for

import gnomon


def test_eight_threads_mix_all_families_while_plans_come_and_go(device):
    inputs = [random_array((256, 256), "float64", seed) for seed in range(8)]
    operands = [on(device, x) for x in inputs]
    calls = {name: call_for(name, inputs[0], functools.partial(on, device)) for name in TABLE}
    execution = {"name": "cpu", "num_threads": 3} if device == "cpu" else device
    serial = [{name: host(call(x, execution=execution)) for name, call in calls.items()} for x in operands]
    names, start = list(TABLE), threading.Barrier(8)

    def work(index):
        start.wait()
        cuda = sys.modules["cupy"].cuda if device == "cuda" else None
        stream = cuda and cuda.Stream(non_blocking=True)
        results = {}
        for turn in range(len(names)):
            # Two threads are at each family: one plans what the other has just had evicted.
            name = names[(turn + index // 2 * 3) % len(names)]
            if cuda:
                # Each time, as CuPy's own get() undoes it for an array that is not in C order.
                stream.use()
            result = calls[name](operands[index], execution=execution)
            assert not cuda or cuda.get_current_stream() is stream, name
            results[name] = host(result)
            if turn % 4 == index % 4:
                gnomon.clear_plan_cache()
        return results

    with ThreadPoolExecutor(8) as pool:
        for x, expected, results in zip(inputs, serial, pool.map(work, range(8)), strict=True):
            for name in names:
                assert_right(name, results[name], x)
                # A GPU's libraries may add in another order on another stream.
                assert device == "cuda" or np.array_equal(results[name], expected[name]), name


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python is not free-threaded")
def test_no_family_turns_the_interpreters_lock_back_on():
    script = "import sys; from gnomon import *; sys.exit(sys._is_gil_enabled())"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
