"""docs/examples/gated_recurrence.py"""

import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def example(torch):
    return runpy.run_path(Path(__file__).parents[2] / "docs/examples/gated_recurrence.py")


def test_the_loss_falls_and_the_gradients_are_those_of_a_loop(torch, device, example):
    class Looped(example["GatedRecurrence"]):
        def states(self, gate, update):
            states = [update[:, 0]]
            for t in range(1, gate.shape[1]):
                states.append(gate[:, t] * states[-1] + update[:, t])
            return torch.stack(states, dim=1)

    torch.manual_seed(0)
    torch.compiler.reset()
    backend = "inductor" if device == "cuda" else "aot_eager"
    model, looped = example["GatedRecurrence"]().to(device), Looped().to(device)
    looped.load_state_dict(model.state_dict())
    steps, answers = example["examples"](12, 33, device)
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=backend)
    found, expected = (
        torch.autograd.grad(
            torch.nn.functional.mse_loss(each(steps), answers), list(each.parameters())
        )
        for each in (compiled, looped)
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-6)

    with torch.compiler.set_stance("fail_on_recompile"):
        losses = example["train"](model, 60, device, backend)
    assert max(losses[-5:]) < losses[0] / 10
