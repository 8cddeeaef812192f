"""Trains a small gated linear recurrence under torch.compile.

The task is to remember: each step has a value and a flag, and the answer is the last flagged value.
The layer keeps h = gate * h + (1 - gate) * candidate, and must learn to open its gate at a flag.
"""

import jitprim
import torch
from torch import Tensor, nn


class GatedRecurrence(nn.Module):
    def __init__(self, width: int = 8) -> None:
        super().__init__()
        self.gate, self.candidate = nn.Linear(2, width), nn.Linear(2, width)
        self.answer = nn.Linear(width, 1)

    def states(self, gate: Tensor, update: Tensor) -> Tensor:
        """All steps at once. The gradient is one more recurrence, in reverse."""
        return jitprim.recurrence(gate, update, axis=1)

    def forward(self, steps: Tensor) -> Tensor:
        """From (batch, time, 2) to (batch, time)."""
        gate = self.gate(steps).sigmoid()
        return self.answer(self.states(gate, (1 - gate) * self.candidate(steps)))[..., 0]


def examples(batch: int, time: int, device: str) -> tuple[Tensor, Tensor]:
    values = torch.randn(batch, time, device=device)
    flags = torch.rand(batch, time, device=device) < 0.2
    flags[:, 0] = True
    last_flagged = jitprim.scan(flags * torch.arange(time, device=device), "max", axis=1)
    return torch.stack([values, 4 * flags - 2], dim=-1), values.gather(1, last_flagged)


def train(model: nn.Module, rounds: int, device: str, backend: str = "inductor") -> list[float]:
    """Gives the loss of each round. One graph serves sequences of every length."""
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=backend)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
    losses = []
    for number in range(rounds):
        steps, answers = examples(12, 20 + number % 10, device)
        loss = nn.functional.mse_loss(compiled(steps), answers)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


if __name__ == "__main__":
    torch.manual_seed(0)
    where = "cuda" if torch.cuda.is_available() else "cpu"
    for number, loss in list(enumerate(train(GatedRecurrence().to(where), 101, where)))[::20]:
        print(f"round {number:3}: loss {loss:.4f}")
