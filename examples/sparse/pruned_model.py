"""Prunes a PyTorch model, and runs it with its weights in CSR."""

import torch

from gnomon.sparse.ust import NamedFormats
from gnomon.sparse.ust.interfaces.torch_interface import TorchUST, prune_model, reformat_model


def as_csr(weight):
    made = TorchUST.from_torch(weight)
    made.ust = made.ust.convert(tensor_format=NamedFormats.CSR)
    return made


device = "cuda" if torch.cuda.is_available() else "cpu"
model = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.GELU(), torch.nn.Linear(512, 10)).to(device)
x = torch.randn(32, 256, device=device)

prune_model(model, amount=0.95)
with torch.no_grad():
    expected = model(x)
    reformat_model(model, func=as_csr)
    torch.testing.assert_close(model(x), expected)
print(model[0].weight.ust)
