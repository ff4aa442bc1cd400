"""The neural networks of Nguyen and Kenyon's table, in PyTorch."""

from typing import Any

import numpy as np
import torch
from torch import nn

_BATCH = 128


def perceptron(inputs: int) -> nn.Module:
    """The paper does not give its layers."""
    return nn.Sequential(
        *(nn.Dropout(0.35), nn.Linear(inputs, 768), nn.ReLU()),
        *(nn.Dropout(0.3), nn.Linear(768, 256), nn.ReLU(), nn.Linear(256, 10)),
    )


def alexnet_like(side: int) -> nn.Module:
    """On 12 by 12 images its maps are 4×4×12 and 5×5×16."""
    last = (side - 6) // 2 + 2
    return nn.Sequential(
        *(nn.Unflatten(1, (1, side)), nn.Conv2d(1, 12, 6, stride=2), nn.ReLU()),
        *(nn.Conv2d(12, 16, 2, padding=1), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(16 * last * last, 47), nn.ReLU(), nn.Linear(47, 10)),
    )


def _convolution(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs))


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        first, second = _convolution(inputs, outputs, stride), _convolution(outputs, outputs, 1)
        self.body = nn.Sequential(first, nn.ReLU(), second)
        self.shortcut = nn.Identity() if stride == 1 else nn.Conv2d(inputs, outputs, 1, stride)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.body(maps) + self.shortcut(maps))


def resnet(side: int) -> nn.Module:
    """Three residual blocks. The paper does not give its depth."""
    return nn.Sequential(
        *(nn.Unflatten(1, (1, side)), _convolution(1, 16, 2), nn.ReLU()),
        *(_Residual(16, 16, 1), _Residual(16, 32, 2), _Residual(32, 64, 2)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10)),
    )


def accuracy(build: Any, X: Any, y: Any, T: Any, t: Any, epochs: int, seed: int) -> float:
    """Train for a fixed number of epochs, and score once, in percent."""
    torch.manual_seed(seed)
    network = build(X.shape[1])
    inputs, labels = torch.tensor(X, dtype=torch.float32), torch.tensor(y, dtype=torch.int64)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    steps = epochs * -(-len(X) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
    for _ in range(epochs):
        for rows in torch.randperm(len(X)).split(_BATCH):
            loss = nn.functional.cross_entropy(
                network(inputs[rows]), labels[rows], label_smoothing=0.05
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    with torch.no_grad():
        guesses = network.eval()(torch.tensor(T, dtype=torch.float32)).argmax(dim=1)
    return 100 * float(np.mean(guesses.numpy() == t))
