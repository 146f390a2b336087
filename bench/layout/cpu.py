"""Permutation on the CPU."""

from typing import Any

import numpy as np
from harness import Job, Table, compare, random_array
from layout.cases import TRANSPOSES, name_of

from gnomon import tensor


def permute_job(shape: tuple[int, ...], axes: tuple[int, ...]) -> Job:
    x = random_array(shape, "float32")
    # Each has an output of its own, made beforehand, so that neither is timed on the system's page faults.
    ours, theirs = (np.zeros([shape[axis] for axis in axes], np.float32) for _ in range(2))

    def with_numpy() -> Any:
        np.copyto(theirs, x.transpose(axes))
        return theirs

    return Job(name_of(shape, axes), lambda: tensor.permute(x, axes, out=ours), {"NumPy": with_numpy}, 2 * x.nbytes, 0)


def run() -> list[Table]:
    return [compare("permute, the published cases", "cpu", (permute_job(*case) for case in TRANSPOSES))]
