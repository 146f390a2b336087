from collections.abc import Sequence

from ..._arguments import integers
from ..._core import SparseFormat
from .tensor_format import Dimension, TensorFormat


def _named(name: str) -> TensorFormat:
    return TensorFormat._of(SparseFormat.named(name))


def _block(blocksize: Sequence[int] | int, rank: int) -> tuple[int, ...]:
    block = integers("blocksize", blocksize)
    if len(block) != rank:
        raise TypeError(f"blocksize is {blocksize!r}; expected {rank} extents")
    return block


class NamedFormats:
    """The usual formats. Print one to see its levels."""

    i, j, k, batch = (Dimension(dimension_name=name) for name in ("i", "j", "k", "batch"))
    b = batch

    Scalar = _named("Scalar")
    DenseVector = _named("DenseVector")
    SparseVector = _named("SparseVector")
    DenseMatrixRight = _named("DenseMatrixRight")
    DenseMatrixLeft = _named("DenseMatrixLeft")
    COO = _named("COO")
    CSR = _named("CSR")
    CSC = _named("CSC")
    DCSR = _named("DCSR")
    DCSC = _named("DCSC")
    CROW = _named("CROW")
    CCOL = _named("CCOL")
    DIAI = _named("DIAI")
    DIAJ = _named("DIAJ")
    SkewDIAI = _named("SkewDIAI")
    SkewDIAJ = _named("SkewDIAJ")
    BatchedCSR = _named("BatchedCSR")
    BatchedDIAINonUniform = _named("BatchedDIAINonUniform")
    BatchedDIAIUniform = _named("BatchedDIAIUniform")

    @staticmethod
    def BlockVector(blocksize: int) -> TensorFormat:
        """A vector in dense blocks."""
        return TensorFormat._of(SparseFormat.bsr(_block(blocksize, 1), False, 0, 0))

    @staticmethod
    def BSRRight(blocksize: Sequence[int]) -> TensorFormat:
        """CSR of dense blocks, each in C order."""
        return TensorFormat._of(SparseFormat.bsr(_block(blocksize, 2), False, 0, 0))

    @staticmethod
    def BSRLeft(blocksize: Sequence[int]) -> TensorFormat:
        """CSR of dense blocks, each by columns."""
        return TensorFormat._of(SparseFormat.bsr(_block(blocksize, 2), True, 0, 0))

    @staticmethod
    def BSCRight(blocksize: Sequence[int]) -> TensorFormat:
        """CSC of dense blocks, each in C order."""
        return TensorFormat._of(SparseFormat.bsc(_block(blocksize, 2), False, 0, 0))

    @staticmethod
    def BSCLeft(blocksize: Sequence[int]) -> TensorFormat:
        """CSC of dense blocks, each by columns."""
        return TensorFormat._of(SparseFormat.bsc(_block(blocksize, 2), True, 0, 0))

    @staticmethod
    def BSR3(blocksize: Sequence[int]) -> TensorFormat:
        """A tensor of rank 3 in dense blocks."""
        return TensorFormat._of(SparseFormat.bsr(_block(blocksize, 3), False, 0, 0))

    @staticmethod
    def DELTA(delta: int) -> TensorFormat:
        """CSR whose columns are gaps of that many bits."""
        return TensorFormat._of(SparseFormat.delta(delta))

    @staticmethod
    def Structured(N: int, M: int) -> TensorFormat:
        """N elements in each M of a row."""
        return TensorFormat._of(SparseFormat.structured(N, M))

    @staticmethod
    def DensedRight(dim: int) -> TensorFormat:
        """Dense, in C order."""
        return TensorFormat._of(SparseFormat.dense(dim, False))

    @staticmethod
    def DensedLeft(dim: int) -> TensorFormat:
        """Dense, in Fortran order."""
        return TensorFormat._of(SparseFormat.dense(dim, True))

    @staticmethod
    def CSFd(dim: int) -> TensorFormat:
        """Every level is compressed."""
        return TensorFormat._of(SparseFormat.csf(dim))

    @staticmethod
    def COOd(sparse_dim: int, dense_dim: int = 0) -> TensorFormat:
        """PyTorch's COO, of any rank."""
        return TensorFormat._of(SparseFormat.coo(sparse_dim, dense_dim))

    @staticmethod
    def CSRd(batch_dim: int = 0, dense_dim: int = 0) -> TensorFormat:
        """PyTorch's CSR, with a batch before it and dense axes after it."""
        return TensorFormat._of(SparseFormat.csr(batch_dim, dense_dim))

    @staticmethod
    def CSCd(batch_dim: int = 0, dense_dim: int = 0) -> TensorFormat:
        """The same for CSC."""
        return TensorFormat._of(SparseFormat.csc(batch_dim, dense_dim))

    @staticmethod
    def BSRRightd(blocksize: Sequence[int], batch_dim: int = 0, dense_dim: int = 0) -> TensorFormat:
        """The same for BSR."""
        return TensorFormat._of(SparseFormat.bsr(_block(blocksize, 2), False, batch_dim, dense_dim))

    @staticmethod
    def BSCRightd(blocksize: Sequence[int], batch_dim: int = 0, dense_dim: int = 0) -> TensorFormat:
        """The same for BSC."""
        return TensorFormat._of(SparseFormat.bsc(_block(blocksize, 2), False, batch_dim, dense_dim))
