"""Arguments that are lists: one item for each product, or one for all."""

from typing import Any

from ..._arguments import is_list


def is_list_of_sets(qualifiers: Any) -> bool:
    """False for the qualifiers of one product."""
    return is_list(qualifiers) and all(getattr(item, "ndim", 1) != 0 for item in qualifiers)


def members(count: int | None, **arguments: Any) -> list[dict[str, Any]]:
    """The arguments of each product. `count` is their number, if that is settled."""
    if is_list(arguments.get("qualifiers")) and not is_list_of_sets(arguments["qualifiers"]):
        arguments["qualifiers"] = [arguments["qualifiers"]]
    lists = {name: given if is_list(given) else [given] for name, given in arguments.items()}
    count = count or max(map(len, lists.values()))
    for name, items in lists.items():
        if not items or len(items) not in (1, count):
            raise ValueError(f"matmul: {name} has {len(items)} items; expected one for each of {count}, or one for all")
        if name != "qualifiers" and any(map(is_list, items)):
            raise ValueError(f"matmul: {name} is a list of lists; expected a list of arrays or of numbers")
    return [{name: items[index % len(items)] for name, items in lists.items()} for index in range(count)]
