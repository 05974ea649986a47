"""NNDP's fast network and its training steps, as one would write them in PyTorch."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

WIDTH, HIDDEN, GROUP, RADIUS, RATE = 64, (64, 64), 128, 6.0, 0.01


class Encoder(nn.Module):
    def __init__(self, n_components: int) -> None:
        super().__init__()
        first, second = HIDDEN
        self.path = nn.Linear(WIDTH, n_components, bias=False)
        self.path.weight.data = torch.eye(n_components, WIDTH)
        self.layers = nn.Sequential(
            nn.Linear(WIDTH, first),
            nn.Tanh(),
            nn.Linear(first, second),
            nn.Tanh(),
            nn.Linear(second, n_components),
        )

    def forward(self, inputs: Tensor) -> Tensor:
        return self.path(inputs) + self.layers(inputs)


def fit_and_place(X: NDArray[Any], unseen: NDArray[Any], n_steps: int, batch: int) -> NDArray[Any]:
    """Map `X` and return the places of `unseen`. Unlike NNDP, it fits no decoder."""
    torch.manual_seed(0)
    rows = torch.from_numpy(X).float()
    sample = rows[torch.randperm(len(rows))[:4096]]
    mean = sample.mean(0)
    unit = (sample - mean).square().sum(1).mean().sqrt() / RADIUS
    basis = torch.pca_lowrank(sample, q=WIDTH + 10)[2][:, :WIDTH]
    rows = rows.sub_(mean).div_(unit)
    inputs = rows @ basis
    remainders = (rows.norm(dim=1).square() - inputs.square().sum(1)).clamp(min=0)

    encoder = Encoder(2)
    adam = torch.optim.Adam(encoder.parameters(), RATE, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        adam, lambda step: min(10 * (step + 1) / n_steps, 1, 2 - 2 * step / n_steps)
    )
    off_diagonal = 1 - torch.eye(GROUP)
    for _ in range(n_steps):
        ids = torch.randint(len(rows), (batch // GROUP, GROUP))
        groups, rest = inputs[ids], remainders[ids]
        squares = torch.cdist(groups, groups).square() + rest[:, :, None] + rest[:, None]
        places = encoder(groups)
        loss = ((torch.cdist(places, places) - squares.sqrt()) * off_diagonal).square().mean()
        adam.zero_grad()
        loss.backward()
        adam.step()
        schedule.step()
    with torch.no_grad():
        encoder(inputs)
        return encoder((torch.from_numpy(unseen).float() - mean) / unit @ basis).numpy()
