"""The forms in which a caller may limit an operation's workspace."""

import functools
import re

from . import _core

NO_LIMIT = 2**64 - 1
_FORM = re.compile(r"\s*(\+?\d*\.?\d+(?:e[-+]?\d+)?)\s*(%|[kmgt]i?b?|b?)\s*", re.IGNORECASE)


@functools.lru_cache(maxsize=16, typed=True)
def bytes_and_share(limit: int | float | str | None) -> tuple[int, float]:
    """The most bytes, and the most as a share of a GPU's memory. A float up to 1 is a share."""
    if limit is None:
        return NO_LIMIT, 0.8
    if isinstance(limit, float) and 0 <= limit <= 1:
        return NO_LIMIT, limit
    if isinstance(limit, int | float) and limit >= 0:
        return int(min(limit, NO_LIMIT)), 1
    if form := _FORM.fullmatch(limit) if isinstance(limit, str) else None:
        number, unit = float(form[1]), form[2].lower()
        if unit != "%":
            power = "bkmgt".index(unit[:1] or "b")
            return int(min(number * (1024 if "i" in unit else 1000) ** power, NO_LIMIT)), 1
        if number <= 100:
            return NO_LIMIT, number / 100
    raise ValueError(f"memory_limit is {limit!r}; expected bytes, a size such as '2 GiB', or a share such as '80%'")


def most_bytes(limit: int | float | str | None, device: int) -> int:
    """For work on that GPU, or with -1 on the host, which no share limits."""
    most, share = bytes_and_share(limit)
    return most if device < 0 else min(most, int(share * _core.gpu_memory(device)))
