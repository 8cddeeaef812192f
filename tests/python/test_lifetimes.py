"""A call that has ended holds nothing of the caller's, even before the cycle collector runs.

An array that lingers is GPU memory that a retry lacks. A process group that lingers outlives
destroy_process_group, and its threads may then abort the process as it exits.
"""

import gc
import threading
import weakref

import jitprim
import numpy as np
import pytest
from test_comm import Threads


@pytest.fixture(autouse=True)
def no_collector():
    gc.disable()
    yield
    gc.enable()


def lose_connection(*_):
    raise ConnectionError


def failure_of(call):
    """pytest.raises would keep the traceback."""
    try:
        call()
    except Exception as error:
        return type(error)
    return None


CALLS = {
    "text": (None, lambda x: jitprim.transform(x, "x + t[0]", t=x)),
    "captured": (None, lambda x: jitprim.transform(x, lambda v: v + x[0])),
    "default": (None, lambda x: jitprim.transform(x, lambda v, *, t=x: v + t[0])),
    "raises": (jitprim.TranslationError, lambda x: jitprim.transform(x, lambda v: x[0] + 1 / 0)),
    "refused": (jitprim.TranslationError, lambda x: jitprim.transform(x, lambda v: x[1:])),
    "bad code": (jitprim.CompileError, lambda x: jitprim.transform(x, "nowhere")),
    "bad data": (jitprim.DataError, lambda x: jitprim.reduce(x, segments=x[::-1].copy())),
    "no memory": (
        MemoryError,
        lambda x: jitprim.sort(
            jitprim.computed("i + t[0]", np.int64, 2**38, t=x),
            out=jitprim.computed("(void)v", np.int64),
        ),
    ),
}


@pytest.mark.parametrize(("failure", "call"), CALLS.values(), ids=CALLS)
def test_an_array_is_freed_at_once(failure, call):
    x = np.arange(3)
    held = weakref.ref(x)
    assert failure_of(lambda: call(x)) is failure
    x = None
    assert held() is None


@pytest.mark.parametrize(
    ("failure", "op"),
    [(None, "sum"), (jitprim.CompileError, "a + c"), (TypeError, 5), (ConnectionError, "sum")],
)
def test_a_group_is_freed_at_once(monkeypatch, failure, op):
    monkeypatch.setattr(jitprim._comm, "transport_of", lambda transport: transport)
    if failure is ConnectionError:
        monkeypatch.setattr(Threads, "all_reduce", lose_connection)
    group = Threads(0, [None], threading.Barrier(1))
    held = weakref.ref(group)
    assert failure_of(lambda: jitprim.reduce(np.arange(3), op, comm=group)) is failure
    group = None
    assert held() is None
