"""TorchUST, against the same work on dense tensors."""

import copy

import pytest
import torch
from torch.testing import assert_close

from gnomon.sparse.ust import NamedFormats
from gnomon.sparse.ust.interfaces.torch_interface import TorchUST, prune_model, reformat_model


def mostly_zeros(*shape, device):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).relu().to(device)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_products(device, mode):
    a, batch, vector = (mostly_zeros(*shape, device=device) for shape in ((4, 6), (3, 4, 6), (6,)))
    b, x = torch.randn(6, 5, device=device), torch.randn(2, 3, 6, device=device)
    for dense, work in (
        (vector, lambda s: torch.dot(s, b[:, 0])),
        (vector, lambda s: torch.dot(b[:, 0], s)),
        (a, lambda s: s @ b),
        (a, lambda s: s @ x.mT),
        (a, lambda s: s @ x.mT.expand(2, 2, 6, 3)),
        (a, lambda s: torch.mv(s, b[:, 0])),
        (a, lambda s: b.T @ s.T),
        (a, lambda s: a[:, 0] @ s),
        (a, lambda s: s.t() @ a),
        (a, lambda s: torch.addmv(a[:, 0], s, b[:, 0], beta=2, alpha=-1)),
        (a, lambda s: torch.addmm(b[0], s, b, beta=0.5, alpha=3)),
        (a, lambda s: torch.nn.functional.linear(x, s, a[:, 1])),
        (a, lambda s: s.clone().mul_(2).double().to_dense()),
        (batch, lambda s: torch.bmm(s, b.expand(3, 6, 5))),
        (batch, lambda s: torch.baddbmm(b[0, :4], batch, s.transpose(1, 2))),
    ):
        with mode():
            assert_close(work(TorchUST.from_torch(dense.to_sparse())), work(dense))


def test_a_reformatted_model_can_be_moved_and_loaded(device):
    model, x = torch.nn.Linear(3, 4), torch.randn(2, 3)
    expected = model(x).to(device, torch.float64)
    other = torch.nn.Linear(3, 4)
    for each in (model, other):
        reformat_model(each)
        each.to(device, torch.float64)
    other.load_state_dict(model.state_dict())
    assert (other.weight.ust.dtype, other.weight.ust.device) == ("float64", device)
    assert_close(other(x.to(expected)), expected, atol=1e-6, rtol=0)


def test_gradients_reach_the_dense_factor_and_other_operations_are_refused(device):
    a = mostly_zeros(4, 6, device=device) * (1 + 2j)
    x = torch.randn(5, 6, dtype=a.dtype, device=device, requires_grad=True)
    weight = TorchUST.from_torch(a.to_sparse())
    assert_close(*(torch.autograd.grad(torch.nn.functional.linear(x, w).abs().square().sum(), x) for w in (weight, a)))
    with pytest.raises(NotImplementedError, match="to_dense"):
        weight.exp()


@pytest.mark.parametrize("local", [True, False])
def test_a_pruned_model_gives_the_same_results(device, local):
    torch.manual_seed(0)
    model = (
        torch.nn.Sequential(
            torch.nn.Linear(8, 16),
            torch.nn.TransformerEncoderLayer(16, 2, 32, batch_first=True),
            torch.nn.Linear(16, 4),
        )
        .to(device)
        .eval()
    )
    other = copy.deepcopy(model)
    for each in (model, other):
        prune_model(each, local=local, amount=0.75)
    weights = [layer.weight for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
    assert sum(map(torch.count_nonzero, weights)) == sum(map(torch.numel, weights)) / 4
    assert all(weight.count_nonzero() == weight.numel() / 4 for weight in weights) == local
    x = torch.randn(3, 5, 8, device=device)
    expected = model(x)

    def as_csr(weight):
        made = TorchUST.from_torch(weight)
        made.ust = made.ust.convert(tensor_format=NamedFormats.CSR)
        return made if len(weight) > 4 else None

    reformat_model(model)
    reformat_model(other, func=as_csr)
    assert (model[0].weight.ust.tensor_format, other[0].weight.ust.tensor_format) == (
        NamedFormats.COO,
        NamedFormats.CSR,
    )
    assert not isinstance(other[2].weight, TorchUST)
    for each in (model, other, copy.deepcopy(other)):
        assert_close(each(x), expected)
        with torch.no_grad():
            assert_close(each(x), expected)
