"""Trains a small MLP with fused forward and backward epilogs, and checks each gradient against PyTorch's autograd."""

import torch

import gnomon
from gnomon.linalg.advanced import MatmulEpilog, matmul


def gradients(device, x, target, w1, b1, w2, b2):
    """Samples are columns, so that a bias has a value for each row."""
    hidden, kept = matmul(w1, x, epilog=MatmulEpilog.GELU_AUX_BIAS, epilog_inputs={"bias": b1}, execution=device)
    y = matmul(w2, hidden, epilog=MatmulEpilog.BIAS, epilog_inputs={"bias": b2}, execution=device)
    dy = 2 * (y - target) / y.numel()
    dw2, second = matmul(dy, hidden.T, epilog=MatmulEpilog.BGRADA, execution=device)
    dz, first = matmul(w2.T, dy, epilog=MatmulEpilog.DGELU_BGRAD, epilog_inputs=kept, execution=device)
    return [matmul(dz, x.T, execution=device), first["dgelu_bgrad"], dw2, second["bgrada"]]


def loss_by_pytorch(x, target, w1, b1, w2, b2):
    hidden = torch.nn.functional.gelu(w1 @ x + b1[:, None], approximate="tanh")
    return (w2 @ hidden + b2[:, None] - target).square().mean()


for device in ["cpu", "cuda"] if gnomon.gpu_count() else ["cpu"]:
    torch.manual_seed(0)
    x = torch.randn(8, 256, device=device)
    target = torch.sin(x[:4] + x[4:])
    parameters = [0.2 * torch.randn(shape, device=device) for shape in ((64, 8), (64,), (4, 64), (4,))]
    losses = []
    for _ in range(200):
        tracked = [parameter.clone().requires_grad_() for parameter in parameters]
        losses.append(loss_by_pytorch(x, target, *tracked))
        ours = gradients(device, x, target, *parameters)
        torch.testing.assert_close(ours, list(torch.autograd.grad(losses[-1], tracked)), rtol=1e-4, atol=1e-6)
        parameters = [parameter - 0.5 * gradient for parameter, gradient in zip(parameters, ours, strict=True)]
    print(f"{device}: the loss fell from {losses[0]:.3f} to {losses[-1]:.3f}")
    assert losses[-1] < losses[0] / 2
