"""Matrix Market and FROSTT files."""

import csv
import gzip
import io
import os
import threading

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from arrays import host
from sparse_cases import sparse_array, tensor_on

from gnomon.sparse.ust import NamedFormats as Named
from gnomon.sparse.ust import Tensor

BANNER = "%%MatrixMarket matrix coordinate real general\n"
CLEAN = BANNER + "% a comment\n2 3 3\n1 1 1.5\n2 3 -2.5e-1\n1 2 1.2345e-02\n"
EXPECTED = [[1.5, 0.012345, 0], [0, 0, -0.25]]


def dense_of(path):
    tensor = Tensor.from_file(path)
    assert tensor.is_canonical
    assert tensor.tensor_format == Named.COOd(tensor.num_dimensions)
    return host(tensor.convert(tensor_format=Named.DensedRight(tensor.num_dimensions)).to_package())


@pytest.fixture
def read(tmp_path):
    def of(content, name="a.mtx"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return dense_of(tmp_path / name)

    return of


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN.replace("comment", "注釈")).encode("utf-16-be"),
        CLEAN.replace("comment", "caf\xe9").encode("latin-1"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t "),
        "\n" + CLEAN.replace("\n", "  \n\n \n  "),
        CLEAN.upper(),
        CLEAN.lower(),
        CLEAN.rstrip(),
        CLEAN.replace("1 1 1.5", "+1 01 +1.5").replace("2 3 3", "+2 3 3"),
        CLEAN.replace("e-0", "D-0").replace("e-1", "d-1"),
        CLEAN.replace("1.5\n", "1.5 % why\n% and more\n"),
        gzip.compress(CLEAN.encode()),
        gzip.compress(CLEAN.encode()) + bytes(100),
        gzip.compress(CLEAN[:60].encode()) + gzip.compress(CLEAN[60:].encode()),
    ],
    ids=range(18),
)
def test_an_ordinary_file_reads_like_a_clean_one(read, content):
    assert read(content).tolist() == EXPECTED


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "line 1: the file ends before its banner"),
        (CLEAN[len(BANNER) :], "line 1: expected a banner"),
        (CLEAN.replace("real", "quaternion"), "line 1: the banner has 'quaternion'"),
        (BANNER, "line 2: the file ends before its sizes"),
        (CLEAN.replace("2 3 3", "2 3"), "line 3: expected the rows, the columns and the number of entries"),
        (CLEAN.replace("2 3 3", "2 3 4"), "line 6: the file ends after 3 of its 4 entries"),
        (CLEAN.replace("2 3 3", "2 3 2"), "line 6: there are more entries than the 2 declared"),
        (CLEAN.replace("2 3 3", "-2 3 3"), "line 3: expected a size"),
        (CLEAN.replace("2 3 3", f"{10**18} 3 3"), "line 3: expected a size from 0 to the limit"),
        (CLEAN.replace("2 3 3", f"2 3 {10**12}"), "line 3: it declares 1000000000000 entries"),
        (f"%%MatrixMarket matrix array real general\n{2**40} {2**40}\n", "line 2: it declares"),
        (CLEAN.replace("1 1 1.5", "0 1 1.5"), "line 4: expected an index from 1 to 2, but found '0'"),
        (CLEAN.replace("1 1 1.5", "1 4 1.5"), "line 4: expected an index from 1 to 3, but found '4'"),
        (CLEAN.replace("1 1 1.5", "1 1.0 1.5"), "line 4: .* found '1.0'"),
        (CLEAN.replace("1.5", "1,5").replace("\n", "\r\n"), "line 4: expected a number, but found '1,5'"),
        (CLEAN.replace("1.5", "1.5x"), "found '1.5x'"),
        (CLEAN.replace("1.5", "1.5D"), "found '1.5D'"),
        (CLEAN.replace("1.5", "+-1.5"), "found '\\+-1.5'"),
        (CLEAN.replace("1.5", "1.5 7"), "line 4: expected the end of the line, but found '7'"),
        (CLEAN[:-12], "line 6: expected a number, but found the end of the line"),
        (CLEAN.replace("real", "integer"), "line 4: expected an integer"),
        (CLEAN.replace("general", "symmetric"), "line 3: .* only a square matrix"),
        (BANNER.replace("general", "symmetric") + "2 2 2\n2 1 1\n1 2 1\n", "line 4: .* both sides of the diagonal"),
        (BANNER.replace("general", "skew-symmetric") + "2 2 1\n1 1 1\n", "line 3: a skew-symmetric matrix has zeros"),
        (gzip.compress(CLEAN.encode())[:-5], "gzip data is truncated"),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "gzip data is damaged"),
        pytest.param(BANNER + "1" * (1 << 24), "line 2: it is longer than the limit", id="a long line"),
    ],
    ids=lambda given: given[:30] if isinstance(given, str) and not given.startswith("%") else "",
)
def test_a_bad_file_gets_the_line_and_the_cause(read, content, words):
    with pytest.raises(OSError, match=f"cannot read .*a.mtx: .*{words}"):
        read(content)


def test_extreme_numbers(read):
    tiny = "0." + "0" * 400 + "1"
    found = read(BANNER + f"1 6 6\n1 1 1e-999\n1 2 4.9e-324\n1 3 -INF\n1 4 NaN\n1 5 {tiny}\n1 6 .1D+309\n")
    np.testing.assert_array_equal(found, [[0, 5e-324, -np.inf, np.nan, 0, 1e308]])
    with pytest.warns(RuntimeWarning, match="line 4 has a number past the range of float64"):
        assert read(CLEAN.replace("1.5", "-1E310"))[0, 0] == -np.inf


@pytest.mark.parametrize("dtype", ["float64", "complex128", "int64"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
@pytest.mark.parametrize("kind", [np.array, scipy.sparse.coo_array])
def test_what_scipy_writes(read, dtype, symmetry, kind):
    a = sparse_array((9, 9), dtype)
    a = {"general": a[:7], "symmetric": a + a.T, "skew-symmetric": a - a.T, "hermitian": a + a.conj().T}[symmetry]
    written = io.BytesIO()
    scipy.io.mmwrite(written, kind(a), symmetry=symmetry)
    found = read(written.getvalue())
    assert found.dtype == dtype
    np.testing.assert_array_equal(found, a)


@pytest.mark.parametrize("name", ["a.mtx", "a.MTX.gz", "a.tns", "a.tns.gz"])
@pytest.mark.parametrize("dtype", ["float32", "complex128", "uint64"])
def test_what_is_written_reads_back_exactly(device, tmp_path, name, dtype):
    a = sparse_array((300, 400) if "tns" not in name else (30, 40, 100), dtype)
    a[-1] = 0
    tensor_on(device, a, Named.CSFd(a.ndim)).to_file(tmp_path / name)
    np.testing.assert_array_equal(dense_of(tmp_path / name), a)
    if "tns" not in name:
        np.testing.assert_array_equal(scipy.io.mmread(tmp_path / name, spmatrix=False).toarray(), a)


def test_a_long_file_names_the_right_line(read):
    lines = [BANNER.strip(), "9 9 300000", *["1 1 1"] * 300000]
    assert read("\r\n".join(lines))[0, 0] == 300000
    lines[250000] = "1 1 one"
    with pytest.raises(OSError, match="line 250001: "):
        read("\r\n".join(lines))


def test_frostt(read, tmp_path):
    assert read("\ufeff# a comment\r\n1\t1 2 +1.5D0\r\n\r\n2 1 1 2\r\n1 1 2 1", "a.TNS").tolist() == [
        [[0, 2.5]],
        [[2, 0]],
    ]
    header = "# gnomon version 1 field real entries 2 shape 3 2\n"
    assert read(header + "1 1 4\n2 2 5\n", "a.tns").tolist() == [[4, 0], [0, 5], [0, 0]]
    for content, words in (
        ("1 1 1 1.0\n1 1 1.0\n", "line 2: expected an index"),
        ("1 1 1 1.0\n1 1 1\n", "line 2: .* the end of the line"),
        ("# nothing\n", "ends before its first entry"),
        (header + "1 1 4\n", "ends after 1 of its 2 entries"),
        (header.replace("version 1", "version 2"), "reads version 1"),
    ):
        with pytest.raises(OSError, match=words):
            read(content, "a.tns")


def test_a_pipe_a_missing_file_and_a_failed_write(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_text, args=(CLEAN,))
    writer.start()
    assert dense_of(tmp_path / "pipe").tolist() == EXPECTED
    writer.join()
    with pytest.raises(OSError, match="No such file"):
        Tensor.from_file(tmp_path / "absent.mtx")
    (tmp_path / "kept.mtx").write_text(CLEAN)
    with pytest.raises(ValueError, match="Matrix Market takes one or two axes"):
        Tensor.from_package(np.ones((2, 2, 2))).to_file(tmp_path / "kept.mtx")
    assert (tmp_path / "kept.mtx").read_text() == CLEAN


def slowly(path):
    """By plain Python, for the files that SciPy refuses too."""
    text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode().lower()
    banner, *lines = [line.split() for line in text.splitlines() if line.strip()]
    kind, form, field, symmetry = banner[1:]
    sizes, *lines = [words for words in lines if not words[0].startswith("%")]
    rank = 1 if kind == "vector" else 2
    a = np.zeros([int(size) for size in sizes[:rank]], {"complex": complex, "integer": np.int64}.get(field, float))
    lowest = {"general": -len(a) - a.shape[-1], "skew-symmetric": 1}.get(symmetry, 0)
    places = iter(index[::-1] for index in np.ndindex(a.shape[::-1]) if index[-1] - index[0] >= lowest)
    for words in lines:
        index, words = (
            (next(places), words) if form == "array" else (tuple(int(word) - 1 for word in words[:rank]), words[rank:])
        )
        value = (
            int(words[0])
            if field == "integer"
            else complex(*map(float, words))
            if field == "complex"
            else float(*words or [1])
        )
        a[index] += value
        if symmetry != "general" and index[0] != index[1]:
            a[index[::-1]] += {"symmetric": value, "skew-symmetric": -value, "hermitian": np.conj(value)}[symmetry]
    return a


REFUSED = {
    "ss_cha": "real diagonal",
    "ss_r2": "an index from 1",
    "ss_west0067_noheader": "a banner",
    "ss_matrix_fp64": "an integer",
    "ss_matrix_uint64": "int64's range",
}


@pytest.mark.filterwarnings("ignore:.*past the range of float64")
def test_other_peoples_files(test_data):
    with (test_data / "file-forms/INDEX.tsv").open() as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if row["file"].endswith((".mtx", ".mtx.gz"))]
    assert rows
    for row in rows:
        path = test_data / "file-forms" / row["file"]
        if path.stem in REFUSED:
            assert row["form"] == "nonstandard"
            with pytest.raises(OSError, match=rf"line \d+: .*{REFUSED[path.stem]}"):
                Tensor.from_file(path)
        else:
            np.testing.assert_array_equal(dense_of(path), slowly(path), path.name)
