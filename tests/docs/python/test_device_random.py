import numpy as np
import pytest

from gnomon.device import random, random_helpers


def sobol_launch(run, cuda, place):
    """Runs the block inside a kernel that draws the first point in two dimensions."""
    start = run(
        {"random.init(": "start = lambda directions, constants, dimension, first_point, state: random.init("}
    ).start
    start = cuda.jit(device=True)(start)

    @cuda.jit
    def draw(directions, constants, words):
        state = random.StatesScrambledSobol32(1)[0]
        start(directions, constants, cuda.threadIdx.x, 0, state)
        words[cuda.threadIdx.x] = random.rand(state)

    kind = random_helpers.DirectionVectorSet.SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6
    directions, constants = random_helpers.get_direction_vectors32(kind, 2), random_helpers.get_scramble_constants32(2)
    words = place(np.zeros(2, np.uint32))
    draw[1, 2](place(np.array(directions)), place(np.array(constants)), words)
    return words, constants


@pytest.mark.block("def jitter(")
@pytest.mark.toolkit
def test_the_draw_links(run, linked):
    run(cuda=linked.cuda).jitter[2, 128](np.zeros(256, np.float32), 7)
    assert len(linked.cubins) == 1


@pytest.mark.gpu
@pytest.mark.block("def jitter(")
def test_the_draw(run):
    from numba import cuda

    x = cuda.to_device(np.zeros(4096, np.float32))
    run(cuda=cuda).jitter[32, 128](x, 7)
    assert x.copy_to_host().std() == pytest.approx(1, rel=0.1)


@pytest.mark.block("directions[dimension]")
@pytest.mark.toolkit
def test_the_start_of_a_sobol_sequence_links(run, linked):
    sobol_launch(run, linked.cuda, np.asarray)
    assert len(linked.cubins) == 1


@pytest.mark.gpu
@pytest.mark.block("directions[dimension]")
def test_a_scrambled_sobol_sequence_starts_at_its_constant(run):
    from numba import cuda

    words, constants = sobol_launch(run, cuda, cuda.to_device)
    assert words.copy_to_host().tolist() == constants.tolist()
