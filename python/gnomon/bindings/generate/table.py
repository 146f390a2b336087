"""A module's table: its functions' signatures, its enums, and the dtypes of its attributes and structures."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clang.cindex import Cursor, CursorKind, Type, TypeKind

from .names import enum_name, function_name, member_names, parameter_names, snake_case
from .parse import POINTERS, enumerators, is_exported, is_string, parse, pointee, scalar
from .rules import GenerationError, Rules

FORMAT = 1
BASIC_TYPES = {"int": "int32", "float": "float32", "cudaDataType_t": "int32"}


def parameter_row(rules: Rules, function: str, name: str, given: Type, names: list[str]) -> list[Any]:
    """The name, role, type and extent, as python/src/native_function.cpp reads them."""
    if given.get_canonical().kind not in POINTERS:
        return [name, "value", scalar(given), -1]
    role, length = rules.role(function, name)
    if role == "string" or (role == "value" and is_string(given)):
        return [name, "value", "str", -1]
    if role in ("value", "destroyed"):
        return [name, role, "intp", -1]
    if role == "created":
        return [name, role, "intp", pointee(given).get_size()]
    element = scalar(pointee(given))
    if role in ("output", "updated") and (element in (None, "void") or pointee(given).is_const_qualified()):
        return [name, "value", "intp", -1]
    counters = (index for index, other in enumerate(names) if length and re.fullmatch(length, other))
    return [name, role, element, next(counters, -1)]


def function_row(rules: Rules, name: str, function: Cursor) -> dict[str, Any] | None:
    """None for a function that takes or returns a structure by value, or any number of arguments."""
    arguments = list(function.get_arguments())
    names = parameter_names(rules, name, [argument.spelling for argument in arguments])
    rows = [parameter_row(rules, name, *pair, names) for pair in zip(names, (a.type for a in arguments), strict=True)]
    returned = function.result_type
    result = "str" if is_string(returned) else scalar(returned)
    if result == "int32" and (returned.spelling == rules.status or re.fullmatch(rules.checked, name)):
        result = "status"
    if result is None or any(row[2] is None for row in rows) or function.type.is_function_variadic():
        return None
    # The loader puts SciPy's prefix back where the library has it.
    return {"symbol": function.spelling.removeprefix("scipy_"), "result": result, "parameters": rows}


def functions_of(rules: Rules, cursors: list[Cursor]) -> dict[str, Any]:
    functions: dict[str, Any] = {}
    for cursor in cursors:
        if not (
            cursor.kind == CursorKind.FUNCTION_DECL and re.match(rules.prefix, cursor.spelling) and is_exported(cursor)
        ):
            continue
        name = function_name(rules, cursor.spelling)
        row = function_row(rules, name, cursor)
        if row and functions.setdefault(name, row)["symbol"] != row["symbol"]:
            functions[snake_case(row["symbol"])] = row
    return functions


def named_enums(cursors: list[Cursor]) -> Iterator[tuple[str, Cursor]]:
    """Each enum by its typedefs, and then by its tag if it has none."""
    named = []
    for cursor in cursors:
        if cursor.kind == CursorKind.TYPEDEF_DECL and cursor.type.get_canonical().kind == TypeKind.ENUM:
            named.append(cursor.type.get_canonical().get_declaration())
            yield cursor.spelling, named[-1]
    yield from ((c.spelling, c) for c in cursors if c.kind == CursorKind.ENUM_DECL and c not in named)


def commented_dtype(comment: str, types: dict[str, str | None]) -> str | None:
    """The type that an attribute's comment states, at the start of a line or after a colon."""
    for line in reversed(comment.splitlines()):
        for name, star in re.findall(
            r"(?:^[\s/*<]*|: +)(?:const |array of )?(\w+) ?(\*?)(?=[,.:;\[]|0 means|based on|\s*$)", line
        ):
            if star or types.get(name):
                return "intp" if star else types[name]
    return None


def attributes_of(rules: Rules, name: str, members: dict[str, Cursor], types: dict[str, str | None]) -> dict[str, str]:
    dtypes = {}
    comments = [enumerator.raw_comment or "" for enumerator in members.values()]
    for member, comment, before in zip(members, comments, ["", *comments], strict=False):
        # Clang gives a member that has no comment that of the one before it.
        own = "" if comment == before else comment
        stated = (dtype for dtype, pattern in rules.attributes[name].items() if re.fullmatch(pattern, member))
        if dtype := next(stated, None) or commented_dtype(own, types):
            dtypes[member] = dtype
    return dtypes


def dtype_of(given: Type) -> Any:
    """As numpy.dtype takes it, but with lists for tuples."""
    given = given.get_canonical()
    if given.kind == TypeKind.CONSTANTARRAY:
        return [dtype_of(given.element_type), given.element_count]
    if given.kind != TypeKind.RECORD:
        return scalar(given)
    fields = list(given.get_fields())
    return {
        # NumPy's records have a `data` of their own.
        "names": [re.sub("^data$", "data_", snake_case(field.spelling)) for field in fields],
        "formats": [dtype_of(field.type) for field in fields],
        "offsets": [field.get_field_offsetof() // 8 for field in fields],
        "itemsize": given.get_size(),
    }


def table_of(rules: Rules, header: Path, folders: list[Path]) -> dict[str, Any]:
    parts = [f"gnomon_{part} = {rules.version.format(part)}" for part in ("MAJOR", "MINOR") if rules.version]
    cursors = parse(
        header, folders, rules.defines, f"{rules.declarations}\nenum gnomon_version {{ {', '.join(parts)} }};"
    )
    typedefs = {cursor.spelling: cursor.type for cursor in cursors if cursor.kind == CursorKind.TYPEDEF_DECL}
    all_enums = dict(named_enums(cursors))
    for needed in {rules.status, *rules.structs.values()} - {"", *typedefs, *all_enums}:
        raise GenerationError(f"{header} does not declare {needed}")
    types = {name: scalar(given) for name, given in typedefs.items()} | BASIC_TYPES

    enums, attributes = {}, {}
    for tag, enum in all_enums.items():
        listed = enumerators(enum)
        if listed and (tag in rules.enums or re.match(rules.prefix, tag)):
            name = enum_name(rules, tag)
            members = dict(zip(member_names(rules, name, [m.spelling for m in listed]), listed, strict=True))
            enums[name] = {"tag": tag, "members": {key: member.enum_value for key, member in members.items()}}
            if name in rules.attributes:
                helper = f"get_{snake_case(name)}_dtype"
                attributes[helper] = {"enum": name, "dtypes": attributes_of(rules, name, members, types)}
    numbers = [(m.spelling, m.enum_value) for c in cursors if c.kind == CursorKind.ENUM_DECL for m in enumerators(c)]
    statuses = enumerators(all_enums[rules.status]) if rules.status else []
    return {
        "format": FORMAT,
        "package": rules.package,
        "header": str(header),
        "version": [part.enum_value for part in enumerators(all_enums["gnomon_version"])],
        "unstable": rules.unstable,
        "statuses": {str(status.enum_value): status.spelling for status in reversed(statuses)},
        "functions": functions_of(rules, cursors),
        "enums": enums,
        "attributes": attributes,
        "structs": {name: dtype_of(typedefs[tag]) for name, tag in rules.structs.items()},
        "constants": {found[1]: value for name, value in numbers if (found := re.fullmatch(rules.constants, name))},
    }
