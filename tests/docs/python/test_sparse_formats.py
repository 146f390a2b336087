import pytest

from gnomon.sparse.ust import Dimension, LevelFormat, NamedFormats, TensorFormat


@pytest.mark.block("TensorFormat.parse(")
def test_the_three_are_one(run):
    kinds = {"DENSE": LevelFormat.DENSE, "COMPRESSED": LevelFormat.COMPRESSED}
    dimensions = {name: Dimension(dimension_name=name) for name in "ij"}
    named, parsed, built = run(NamedFormats=NamedFormats, TensorFormat=TensorFormat, **dimensions, **kinds).results
    assert named == parsed == built
