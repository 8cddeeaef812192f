"""torch.compile and autograd. Inductor runs only on a GPU, since on the host it takes long."""

import math

import jitprim
import numpy as np
import pytest
from traced_calls import CALLS, DIFFERENTIABLE, assert_same, inputs, points


@pytest.fixture
def compiled(torch, device):
    def compile_whole(function, **options):
        backend = "inductor" if device == "cuda" else "aot_eager"
        return torch.compile(function, **{"fullgraph": True, "backend": backend} | options)

    torch.compiler.reset()
    return compile_whole


@pytest.fixture
def put(torch, device):
    return lambda array, **options: torch.tensor(array, device=device, **options)


def get(tensor):
    return tensor.detach().cpu().numpy()


@pytest.mark.parametrize("name", CALLS)
def test_one_graph_serves_every_shape(torch, compiled, put, name):
    function = compiled(CALLS[name], dynamic=True)
    for shape, stance in [((13, 7), "default"), ((22, 9), "fail_on_recompile")]:
        arrays = list(map(put, inputs(*shape)))
        with torch.compiler.set_stance(stance):
            found = function(*arrays)
        assert_same(found, CALLS[name](*arrays), get)


def test_a_shape_that_changes_the_call_is_compiled_again(compiled, put):
    function = compiled(lambda x, axis: jitprim.top_k(x, 5, axis=axis)[0], dynamic=True)
    for shape, axis in [((13, 7), 1), ((13, 3), 1), ((13, 3), 0), ((13, 7), -1)]:
        x = put(inputs(*shape)[0])
        assert_same(function(x, axis), x.topk(min(5, shape[axis]), axis)[0], get)


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_a_graph_never_leaves_a_tangent_out(torch, compiled, put, backend):
    forward_ad, x = torch.autograd.forward_ad, put([3.0, 1, 2])
    function = compiled(lambda x: jitprim.reduce(x), backend=backend)
    assert function(x) == 6
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match="no forward mode"):
        function(forward_ad.make_dual(x, x.clone()))


def test_tracing_leaves_the_table_of_modules_alone(compiled, put):
    """TorchDynamo would walk it, and fail if an import changed it meanwhile."""
    guarded = []

    def keep_all(guards):
        guarded.extend(guard.name for guard in guards)
        return [True] * len(guards)

    def double(x):
        return jitprim.transform(x, lambda v: 2 * v)

    function = compiled(double, backend="eager", options={"guard_filter_fn": keep_all})
    assert function(put([1, 2])).tolist() == [2, 4]
    assert guarded
    assert not [name for name in guarded if ".modules" in name]


def test_a_compiled_transform_of_torch_func_is_refused(torch, compiled, put):
    function = compiled(lambda x: torch.func.jvp(lambda y: jitprim.reduce(y), (x,), (x,)))
    with pytest.raises(RuntimeError, match=r"inside a transform of torch\.func"):
        function(put([3.0, 1, 2]))


def test_what_a_function_captures_is_read_anew(torch, compiled, put):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("weights", put([1.0, 2, 3]))
            self.shift = 0.5

        def forward(self, x, scale):
            return jitprim.transform(x, lambda v, i: v * self.weights[i] * scale + self.shift)

    model, x = Model(), put([1.0, 1, 2])
    function = compiled(model)
    assert function(x, 1).tolist() == [1.5, 2.5, 6.5]
    compiles = jitprim.info().compiles
    model.weights, model.shift = put([2.0, 2, 2]), 1.0
    assert function(x, 3).tolist() == [7, 7, 13]
    assert jitprim.info().compiles == compiles


def test_a_call_may_write_to_tensors(torch, compiled, put):
    def function(x, count, squares):
        kept = jitprim.select(x, "x > 1", count=count)
        jitprim.for_each(3, "y[i] = t[i] * t[i]", y=squares, t=x)
        jitprim.sort(x[1:], out=x[1:])
        return kept[:2] + squares[0]

    x, count, squares = put([3.0, 2, 1]), put(0), put([0.0, 0, 0, 7])
    assert compiled(function)(x, count, squares).tolist() == [12, 11]
    assert (x.tolist(), count.item(), squares.tolist()) == ([3, 1, 2], 2, [9, 4, 1, 7])


def test_a_length_that_the_data_decide_needs_a_count(compiled, put):
    def function(x):
        return jitprim.select(x + 1, "x > 2") * 2

    with pytest.raises(Exception, match="give `count=`"):
        compiled(function)(put([1.0, 2, 3]))
    assert compiled(function, fullgraph=False)(put([1.0, 2, 3])).tolist() == [6, 8]


def test_a_mistake_keeps_its_message(compiled, put):
    with pytest.raises(Exception, match="axis 2 is out of range"):
        compiled(lambda x: jitprim.reduce(x, axis=2))(put([1.0]))


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradients_agree_with_differences(torch, put, name):
    def function(x, y):
        return DIFFERENTIABLE[name](x, y, put)

    arrays = [put(each, requires_grad=True) for each in points()]
    with torch.no_grad():
        expected = function(*arrays)
    assert_same(function(*arrays), expected, get)
    assert torch.autograd.gradcheck(function, arrays, fast_mode=True, check_batched_grad=False)


def test_complex_gradients_and_those_of_gradients(torch, put):
    def function(a, b, h):
        return jitprim.recurrence(a, b, init=h)

    x, y = points()
    arrays = [put(each, requires_grad=True) for each in (x + 1j * y, x * y - 1j * x, y[:3])]
    assert torch.autograd.gradcheck(function, arrays, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, arrays, fast_mode=True)


def test_ties_share_a_gradient_and_sums_keep_no_values(torch, put):
    x = put([2.0, 5, 5, math.inf], requires_grad=True)
    jitprim.reduce(x[:3], "max").backward()
    assert x.grad.tolist() == [0, 0.5, 0.5, 0]
    y = x * 1
    sums = jitprim.scan(y)
    y += 1
    sums += 1
    assert torch.autograd.grad(sums.sum(), x)[0].tolist() == [4, 3, 2, 1]


@pytest.mark.parametrize("name", ["backwards", "by index", "select"])
def test_compiled_gradients_are_the_eager_ones(torch, device, compiled, put, name):
    def loss(x, y):
        result = DIFFERENTIABLE[name](x, y, lambda values: torch.tensor(values, device=device))
        return sum(
            (each * each).sum() for each in (result if isinstance(result, tuple) else [result])
        )

    arrays = [put(each, requires_grad=True) for each in points()]
    found, expected = (
        torch.autograd.grad(function(*arrays), arrays, materialize_grads=True)
        for function in (compiled(loss, dynamic=True), loss)
    )
    assert_same(found, expected, get)


def test_what_only_decides_the_order_needs_no_gradient(compiled, put):
    def loss(x, w):
        return (jitprim.sort(x, lambda a, b: a * w < b * w) * w)[0]

    for function in loss, compiled(loss):
        w = put(-2.0, requires_grad=True)
        function(put([1.0, 3, 2]), w).backward()
        assert w.grad.item() == 3


def test_any_other_gradient_fails_only_when_it_is_asked_for(compiled, put):
    w = put([3.0, 1, 2], requires_grad=True)
    total = compiled(lambda w: jitprim.scan(w, "a * b").sum() + w.sum())(w)
    assert total.item() == 18
    with pytest.raises(RuntimeError, match="no gradient for this call"):
        total.backward()


@pytest.mark.parametrize(
    ("name", "args", "keywords"),
    [
        ("scan", lambda x, y: (x, "a + b", y), {"axis": 0}),
        ("reduce", lambda x, y: (x, "max"), {"axis": 1}),
        ("recurrence", lambda x, y: (y, x), {"init": 0.5}),
        ("top_k", lambda x, y: (x.detach().T, 2), {}),
    ],
)
def test_the_operator_keeps_pytorchs_rules(torch, put, name, args, keywords):
    from jitprim._frameworks.pytorch import operands_of

    arrays = (put(each, requires_grad=True) for each in points())
    operands = operands_of(name, args(*arrays), keywords)
    torch.library.opcheck(torch.ops.jitprim.call, (*operands, []))


def test_reduce_overhead_replays_on_new_data(cuda_torch):
    torch = cuda_torch

    def step(a, x):
        h = jitprim.recurrence(a.sigmoid(), x, axis=1)
        kept, count = jitprim.select(h, lambda v: v > 0, count=True)
        best = jitprim.sort(h.flatten())[-3:].sum()
        return jitprim.reduce(jitprim.head(kept, count)) / count + best

    torch.compiler.reset()
    torch._dynamo.utils.counters.clear()
    function = torch.compile(step, fullgraph=True, mode="reduce-overhead")
    for shape in [(4, 50, 8)] * 4 + [(8, 2000, 96)] * 4:
        a, x = (torch.randn(shape, device="cuda", requires_grad=True) for _ in range(2))
        torch.compiler.cudagraph_mark_step_begin()
        found, expected = (
            (loss := f(a, x), *torch.autograd.grad(loss, (a, x))) for f in (function, step)
        )
        for each in zip(found, expected, strict=True):
            np.testing.assert_allclose(*map(get, each), rtol=1e-3, atol=1e-4)
    assert not torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]
