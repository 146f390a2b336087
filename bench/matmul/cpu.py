"""Matrix products on the CPU."""

import torch
from harness import Job, Table, compare, random_array

from gnomon.linalg.advanced import MatmulEpilog, matmul


def product_job(n: int) -> Job:
    a, b = (random_array((n, n), "float32") for _ in range(2))
    return Job(f"float32 {n}^3", lambda: matmul(a, b, execution="cpu"), {"NumPy": lambda: a @ b})


def layer_job(n: int) -> Job:
    a, b, bias = (torch.from_numpy(random_array(shape, "float32")) for shape in ((n, n), (n, n), (1, n)))
    return Job(
        f"float32 {n}^3, bias and GELU",
        lambda: matmul(a, b, epilog=MatmulEpilog.GELU_BIAS, epilog_inputs={"bias": bias}, execution="cpu"),
        {"PyTorch": lambda: torch.nn.functional.gelu(torch.addmm(bias, a, b), approximate="tanh")},
    )


def run() -> list[Table]:
    return [compare("matmul", "cpu", (job(n) for job in (product_job, layer_job) for n in (256, 1024, 2048)))]
