"""Python's names for C's."""

import keyword
import re

from .rules import Rules


def snake_case(name: str) -> str:
    """A run of capitals is one word, even in the plural, as in nGPUs."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s$)[a-z])", "_", name).lower()
    return f"{name}_" if keyword.iskeyword(name) else name


def function_name(rules: Rules, symbol: str) -> str:
    name = re.sub(f"^(?:{rules.prefix})", "", symbol).replace("_v2", "")
    for pattern, replacement in rules.spelling:
        name = re.sub(pattern, replacement, name)
    return snake_case(name)


def parameter_names(rules: Rules, function: str, spellings: list[str]) -> list[str]:
    names: list[str] = []
    for index, spelling in enumerate(spellings):
        name = snake_case(spelling) or f"arg{index}"
        for pattern, replacement in rules.parameters.items():
            if found := re.fullmatch(pattern, f"{function}.{name}"):
                name = found.expand(replacement)
        # As with A and a.
        names.append(f"{name}_" if name in names else name)
    return names


def enum_name(rules: Rules, tag: str) -> str:
    name = rules.enums.get(tag) or re.sub(f"^(?:{rules.prefix})|_t$", "", tag)
    return name[0].upper() + name[1:]


def member_names(rules: Rules, enum: str, enumerators: list[str]) -> list[str]:
    """Without the library's word, nor the words after it that they all have, as far as the enum's name has those."""
    if enum in rules.members:
        prefix, _, replacement = rules.members[enum].partition(" ")
        names = [re.sub(f"^(?:{prefix})", replacement, enumerator) for enumerator in enumerators]
    else:
        rows = [enumerator.split("_")[1:] for enumerator in enumerators]
        while all(
            len(row) > 1 and row[0] == rows[0][0] and row[0] in enum.upper() and row[1][0].isalpha() for row in rows
        ):
            rows = [row[1:] for row in rows]
        names = ["_".join(row) for row in rows]
    # A later version's enum may not suit its rule.
    return names if len(set(names)) == len(names) and all(map(str.isidentifier, names)) else enumerators
