"""Permutation on a GPU."""

from harness import Job, Table, Work, compare, optional, random_tensor
from layout.cases import TRANSPOSES, name_of

from gnomon import tensor


def permute_job(shape: tuple[int, ...], axes: tuple[int, ...], dtype: str = "float32") -> Job:
    x = random_tensor(shape, dtype, "cuda")
    peers: dict[str, Work] = {"PyTorch": lambda: x.permute(axes).contiguous()}
    if cupy := optional("cupy"):
        same = cupy.from_dlpack(x)
        peers["CuPy"] = lambda: cupy.ascontiguousarray(same.transpose(axes))
    return Job(f"{name_of(shape, axes)} {dtype}", lambda: tensor.permute(x, axes), peers, 2 * x.nbytes, tolerance=0)


def run() -> list[Table]:
    others = [
        ((7001, 7003), (1, 0)),
        ((4096, 4096, 3), (2, 0, 1)),
        ((64, 3, 512, 512), (0, 2, 3, 1)),
        ((8192, 8192), (1, 0), "float16"),
        ((255, 301, 333), (2, 1, 0), "float64"),
    ]
    return [
        compare("permute, the published cases", "cuda", (permute_job(*case) for case in TRANSPOSES)),
        compare("permute, odd extents and other dtypes", "cuda", (permute_job(*case) for case in others)),
    ]
