"""What each of `Solver`'s functions takes, and the C++ that does it to one matrix of a batch."""

from typing import NamedTuple


class Function(NamedTuple):
    """`operands` are in the order of `execute`. In `code` each is that of one matrix, and options are in braces."""

    operands: str
    code: str
    # The options that it needs, and the transpose modes that it takes.
    needs: str = ""
    transposes: tuple[str, ...] = ()
    is_square: bool = False


_PLAIN = ("non_transposed",)
_ANY = (*_PLAIN, "transposed", "conj_transposed")

_CHOLESKY = "status = cholesky(team, a{as_lower});"
_CHOLESKY_SOLVE = "cholesky_solve(team, a{as_lower}, b);"
_LU = "status = lu(team, a, {ipiv});"
_LU_SOLVE = "lu_solve(team, a, {ipiv}, {form}, b);"

FUNCTIONS = {
    "potrf": Function("a info", _CHOLESKY, "fill_mode", is_square=True),
    "potrs": Function("a b", _CHOLESKY_SOLVE, "fill_mode", is_square=True),
    "posv": Function("a b info", _CHOLESKY + _CHOLESKY_SOLVE, "fill_mode", is_square=True),
    "getrf_no_pivot": Function("a info", _LU, transposes=_PLAIN),
    "getrs_no_pivot": Function("a b", _LU_SOLVE, transposes=_ANY, is_square=True),
    "gesv_no_pivot": Function("a b info", _LU + _LU_SOLVE, transposes=_ANY, is_square=True),
    "getrf_partial_pivot": Function("a ipiv info", _LU, transposes=_PLAIN),
    "getrs_partial_pivot": Function("a ipiv b", _LU_SOLVE, transposes=_ANY, is_square=True),
    "gesv_partial_pivot": Function("a ipiv b info", _LU + _LU_SOLVE, transposes=_ANY, is_square=True),
    "gtsv_no_pivot": Function("dl d du b info", "status = solve_tridiagonal<{m}>(team, dl, d, du, b);", is_square=True),
    "trsm": Function(
        "a b",
        "solve_triangular(team, a{turned}, {turned_triangle}, {form}, {diagonal}, b{turned});",
        "side fill_mode diag",
        _ANY,
    ),
    "geqrf": Function("a tau", "qr(team, a, tau);", transposes=_PLAIN),
    "gelqf": Function("a tau", "qr(team, a.adjoint(), tau);", transposes=_PLAIN),
    "unmqr": Function("a tau c", "qr_multiply(team, a, tau, {q_form}, c{q_turned});", "side", _ANY),
    "unmlq": Function("a tau c", "lq_multiply(team, a, tau, {q_form}, c{q_turned});", "side", _ANY),
    "ungqr": Function("a tau", "form_q(team, a, tau, {k});"),
    "unglq": Function("a tau", "form_q(team, a.adjoint(), tau, {k});"),
    "gels": Function("a tau b", "least_squares(team, a, tau, {form}, b);", transposes=_ANY),
    "htev": Function("d e v info", "{start_vectors}status = tridiagonal_eigh(team, d, e, {v});", "job", is_square=True),
    "heev": Function(
        "a lambda workspace info",
        "status = eigh(team, a, {triangle}, {with_vectors}, lambda, workspace);",
        "fill_mode job",
        is_square=True,
    ),
}

JOBS = {"htev": ("no_vectors", "all_vectors", "multiply_vectors"), "heev": ("no_vectors", "overwrite_vectors")}

# Which of a solver's two arrangements and leading dimensions each matrix has.
MATRICES = {"a": 0, "v": 0, "b": 1, "c": 1}

Shape = tuple[int, int]


def matrix_shapes(function: str, size: tuple[int, int, int], side: str | None) -> tuple[Shape, Shape]:
    """Of A and of B. One that the function lacks is empty, except that a factorisation has the B of its solve."""
    m, n, k = size
    order = m if side == "left" else n
    shapes = {
        "trsm": ((order, order), (m, n)),
        "unmqr": ((order, k), (m, n)),
        "unmlq": ((k, order), (m, n)),
        "gels": ((m, n), (max(m, n), k)),
        "gtsv_no_pivot": ((0, 0), (n, k)),
    }
    lacks_b = function in ("geqrf", "gelqf", "ungqr", "unglq", "htev", "heev")
    return shapes.get(function, ((m, n), (0, 0) if lacks_b else (n, k)))


def vector_length(function: str, name: str, size: tuple[int, int, int]) -> int:
    """For one matrix of a batch."""
    m, n, k = size
    pivots = k if function.startswith("un") else min(m, n)
    return {"info": 1, "ipiv": pivots, "tau": pivots, "d": m, "lambda": m, "workspace": 3 * m}.get(name, m - 1)


def check_size(function: str, size: tuple[int, int, int], side: str | None) -> None:
    m, n, k = size
    order, order_name = (m, "m") if side == "left" else (n, "n")
    rules = {
        "ungqr": (m >= n >= k, "m >= n >= k"),
        "unglq": (n >= m >= k, "n >= m >= k"),
        "unmqr": (order >= k, f"{order_name} >= k"),
        "unmlq": (order >= k, f"{order_name} >= k"),
    }
    holds, rule = rules.get(function, (m == n or not FUNCTIONS[function].is_square, "a square matrix, m == n"))
    if not holds:
        raise ValueError(f"Solver: size is (m, n, k) = {size}; {function} needs {rule}")
