import io
import re
import resource
import signal

import numpy as np
import pytest
from PIL import Image

MISUSE, FAILURE = 2, 1


@pytest.fixture(autouse=True)
def _files(program):
    program.save(x=np.arange(24.0).reshape(4, 6), k=np.ones(3), y=np.zeros(1), words=np.array(["a"]), scalar=1.0)
    (program.folder / "cut.npy").write_bytes(program.files()["x.npy"][:-1])
    (program.folder / "table.csv").write_text("1,2\n")


def test_version(program):
    assert re.fullmatch(r"gnomon \d+\.\d+\.\d+\n", program.succeed("--version"))


def test_info_names_the_version_the_libraries_and_the_caches(program):
    info = program.succeed("info").lower()
    for word in (program.succeed("--version").split()[1], "cpu", "fftw", "cache"):
        assert word in info


def test_spy(program):
    (program.folder / "a.mtx").write_text("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n1 1\n3 2\n")
    program.succeed("spy", "a.mtx", "-o", "a.png", "--size", "32")
    pixels = np.asarray(Image.open(program.folder / "a.png"))
    assert (pixels[6::10, 6::10, 0] < 100).tolist() == [[1, 0, 0], [0, 0, 1], [0, 1, 0]]


def test_help(program):
    assert "info" in program.succeed("--help")
    assert "--convolve" in program.succeed("fft", "--help")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "expected a command"),
        ("ftt", "ftt"),
        ("spy table.csv -o table.csv", "would replace the matrix"),
        ("spy table.csv -o a.jpg", "must end in .png"),
        ("spy table.csv -o a.png --size 3", "--size"),
        ("info x.npy", "x.npy"),
        ("fft x.npy", "--output is required"),
        ("fft -o y.npy", "input is required"),
    ],
)
def test_refuses_an_incomplete_command(program, words, cause):
    assert cause in program.refusal(*words.split(), status=MISUSE)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--filter k.npy --convolve k.npy", "excludes"),
        ("--filter k.npy --inverse", "excludes"),
        ("--filter k.npy --norm ortho", "excludes"),
        ("--convolve k.npy --inverse", "excludes"),
        ("--convolve k.npy --norm ortho", "excludes"),
        ("--mode same", "--mode requires --convolve"),
        ("--convolve k.npy --mode middle", "got 'middle'; expected one of full, same, valid"),
        ("--norm 1", "got '1'"),
        ("--axes 0,", "got '0,'"),
        ("--axes 1.5", "got '1.5'"),
        ("--axes 0 --axes 1", "--axes"),
        ("--device gpu", "cuda:N"),
        ("k.npy", "k.npy"),
    ],
)
def test_refuses_wrong_or_contradictory_flags(program, words, cause):
    assert cause in program.refusal("fft", "x.npy", "-o", "y.npy", *words.split(), status=MISUSE)


@pytest.mark.parametrize("flag", ["--filter", "--convolve", "--axes", "--device", "--norm"])
def test_an_empty_word_is_not_an_absent_flag(program, flag):
    assert flag in program.refusal("fft", "x.npy", "-o", "y.npy", flag, "", status=MISUSE)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.npy", "absent.npy: No such file"),
        ("cut.npy", "cut.npy: it is truncated"),
        ("table.csv", "not a .npy file"),
        ("words.npy", "strings"),
        ("scalar.npy", "ax"),
        ("x.npy --axes 2", "axis"),
        ("x.npy --axes 1,-1", "axis"),
        ("x.npy --filter absent.npy", "absent.npy"),
        ("x.npy --filter k.npy", "(3,)"),
        ("x.npy --convolve k.npy", "axes"),
        ("x.npy --convolve k.npy --axes 2", "axis"),
        ("x.npy --device cuda:999", "GPU|CUDA"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_old_output(program, words, cause):
    line = program.refusal("fft", *words.split(), "-o", "y.npy", status=FAILURE)
    assert any(alternative in line for alternative in cause.split("|"))


def test_a_failed_write_keeps_the_input_that_it_was_to_replace(program):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    line = program.refusal("fft", "x.npy", "-o", "x.npy", status=FAILURE, preexec_fn=limit_file_size)
    assert "cannot write x.npy" in line


def test_works_between_pipes(program):
    done = program.run("fft", "/dev/stdin", "-o", "/dev/stdout", input=program.files()["k.npy"], text=False)
    np.testing.assert_allclose(np.load(io.BytesIO(done.stdout)), [3, 0, 0], atol=1e-15)
    assert "would mix" in program.refusal("fft", "k.npy", "-o", "/dev/stdout", "--describe", status=MISUSE)
