"""The Muon optimiser of Jordan et al. (2024), for convolution filters.

torch's own takes matrices only and always computes in bfloat16, which is very slow on a CPU without it.
"""

from collections.abc import Iterable

import torch

from uqbook.lab.engine.hardware import has_bfloat16

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def orthogonalise(matrix: torch.Tensor, steps: int = 3) -> torch.Tensor:
    """Push all singular values toward 1, keeping the singular vectors."""
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(steps):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Muon(torch.optim.Optimizer):
    """Nesterov momentum with orthogonalised steps. Filters are kept at unit length in place of weight decay."""

    def __init__(self, filters: Iterable[torch.Tensor], lr: float, momentum: float = 0.7) -> None:
        super().__init__(filters, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["velocity"] = torch.zeros_like(weight)
                velocity = self.state[weight]["velocity"].mul_(group["momentum"]).add_(weight.grad)
                # In channels-last order the reshape copies nothing.
                direction = weight.grad.add(velocity, alpha=group["momentum"]).permute(0, 2, 3, 1)
                matrix = direction.reshape(len(weight), -1)
                update = orthogonalise(matrix.bfloat16() if has_bfloat16(weight.device) else matrix).view_as(direction)
                weight.mul_(len(weight) ** 0.5 / weight.norm()).permute(0, 2, 3, 1).sub_(update, alpha=group["lr"])
