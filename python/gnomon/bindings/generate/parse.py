"""Reads a header with libclang, and says how its C types are passed."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from clang.cindex import (
    Cursor,
    CursorKind,
    Diagnostic,
    Index,
    LibclangError,
    LinkageKind,
    TranslationUnit,
    Type,
    TypeKind,
    conf,
)

from .rules import GenerationError

# libclang comes without standard headers, and a user may have no compiler. The libraries need only a few types of
# these, and of the CUDA headers that are mostly device code.
STAND_INS = {
    "assert.h complex.h inttypes.h limits.h math.h pthread.h sched.h stdbool.h stddef.h stdint.h stdio.h stdlib.h "
    "errno.h string.h sys/types.h unistd.h cassert climits cmath cstddef cstdint cstdio cstdlib cstring": """
        typedef __SIZE_TYPE__ size_t; typedef __PTRDIFF_TYPE__ ptrdiff_t; typedef struct File FILE;
        typedef __INTPTR_TYPE__ intptr_t; typedef __UINTPTR_TYPE__ uintptr_t; typedef struct CpuSet cpu_set_t;
        typedef __INT8_TYPE__ int8_t; typedef __INT16_TYPE__ int16_t; typedef __INT32_TYPE__ int32_t;
        typedef __INT64_TYPE__ int64_t; typedef __UINT8_TYPE__ uint8_t; typedef __UINT16_TYPE__ uint16_t;
        typedef __UINT32_TYPE__ uint32_t; typedef __UINT64_TYPE__ uint64_t;
        #define NULL __null
        #define INT_MAX __INT_MAX__
        #define INT32_MAX __INT32_MAX__
        #define INT64_MAX __INT64_MAX__
        #define UINT_MAX __UINT32_MAX__
        #define UINT32_MAX __UINT32_MAX__
        #define UINT64_MAX __UINT64_MAX__
    """,
    "cuda_bf16.h cuda_fp16.h cuda_fp4.h cuda_fp6.h cuda_fp8.h": """
        struct __half { short bits; }; struct __half2 { int bits; }; struct __nv_bfloat16 { short bits; };
        typedef __half half;
    """,
    "cuda_runtime.h cuda_runtime_api.h": """
        #include <driver_types.h>
        #include <library_types.h>
        #define CUDART_VERSION 12000
    """,
    "nccl.h": "typedef struct ncclComm* ncclComm_t;",
}

SIGNED = (TypeKind.CHAR_S, TypeKind.SCHAR, TypeKind.SHORT, TypeKind.INT, TypeKind.LONG, TypeKind.LONGLONG)
UNSIGNED = (TypeKind.BOOL, TypeKind.CHAR_U, TypeKind.UCHAR, TypeKind.USHORT, TypeKind.UINT, TypeKind.ULONG)
POINTERS = (TypeKind.POINTER, TypeKind.INCOMPLETEARRAY, TypeKind.CONSTANTARRAY)


def parse(header: Path, folders: list[Path], defines: list[str], after: str) -> list[Cursor]:
    """The declarations at file scope. Any error is fatal, as clang takes a type that it does not know for an int."""
    with tempfile.TemporaryDirectory() as scratch:
        for group, (names, code) in enumerate(STAND_INS.items()):
            for name in names.split():
                Path(scratch, name).parent.mkdir(exist_ok=True)
                Path(scratch, name).write_text(f"#ifndef GNOMON_{group}\n#define GNOMON_{group}\n{code}\n#endif\n")
        source = Path(scratch, "module.cpp")
        source.write_text(f'#include <stddef.h>\n#include "{header.resolve()}"\n{after}\n')
        options = ["-std=c++17", "-nostdinc", "-fparse-all-comments", *(f"-I{path}" for path in (scratch, *folders))]
        options += [f"-D{name}" for name in defines]
        try:
            unit = Index.create().parse(str(source), options, options=TranslationUnit.PARSE_SKIP_FUNCTION_BODIES)
        except LibclangError as error:
            raise GenerationError(f"libclang does not load ({error}): pip install libclang") from None
    for problem in unit.diagnostics:
        if problem.severity >= Diagnostic.Error:
            missing = "file not found" in problem.spelling
            advice = "; CUDA's headers come with: pip install nvidia-cuda-runtime nvidia-cuda-crt" if missing else ""
            raise GenerationError(f"{problem.location.file}:{problem.location.line}: {problem.spelling}{advice}")
    return list(declarations(unit.cursor))


def declarations(scope: Cursor) -> Iterator[Cursor]:
    for cursor in scope.get_children():
        if cursor.kind in (CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL):
            yield from declarations(cursor)
        else:
            yield cursor


def is_exported(function: Cursor) -> bool:
    """Inline functions and C++'s overloads are not in the library."""
    is_inline = conf.lib.clang_Cursor_isFunctionInlined
    is_inline.argtypes = [Cursor]
    is_c = function.linkage == LinkageKind.EXTERNAL and function.mangled_name == function.spelling
    return is_c and not is_inline(function)


def pointee(pointer: Type) -> Type:
    pointer = pointer.get_canonical()
    return pointer.get_pointee() if pointer.kind == TypeKind.POINTER else pointer.element_type


def scalar(given: Type) -> str | None:
    """The name that the tables give a type, or None for one that cannot be passed by value."""
    given = given.get_canonical()
    kind = given.kind
    if kind in POINTERS:
        return "intp"
    if kind == TypeKind.VOID:
        return "void"
    bits = 8 * given.get_size()
    if kind == TypeKind.ENUM:
        return "int32" if bits == 32 and fits_signed(given) else scalar(given.get_declaration().enum_type)
    if kind in SIGNED:
        return f"int{bits}"
    if kind in UNSIGNED or kind == TypeKind.ULONGLONG:
        return f"uint{bits}"
    if kind in (TypeKind.FLOAT, TypeKind.DOUBLE):
        return f"float{bits}"
    if kind == TypeKind.RECORD and given.get_declaration().spelling in ("float2", "double2"):
        return f"complex{bits}"
    return None


def fits_signed(enum: Type) -> bool:
    """C gives an enum without negative members an unsigned type, but the libraries' users think of an int."""
    return all(member.enum_value < 2**31 for member in enumerators(enum.get_declaration()))


def enumerators(enum: Cursor) -> list[Cursor]:
    return [member for member in enum.get_children() if member.kind == CursorKind.ENUM_CONSTANT_DECL]


def is_string(given: Type) -> bool:
    if given.get_canonical().kind != TypeKind.POINTER:
        return False
    character = pointee(given)
    return character.kind in (TypeKind.CHAR_S, TypeKind.CHAR_U) and bool(character.is_const_qualified())
