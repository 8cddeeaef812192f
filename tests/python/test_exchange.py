"""Arrays of unknown libraries, on two made-up GPUs: the cpu back end, with a mock driver."""

import sys
import threading

import jitprim
import numpy as np
import pytest
from conftest import ON_GPU, Capsules
from jitprim import _core, _runtime

pytestmark = pytest.mark.skipif(ON_GPU, reason="needs the cpu back end")


@pytest.fixture
def on(driver):
    class Interface:
        def __init__(self, device, items, *, stream=None, read_only=False, managed=False):
            self.items = np.array(items, np.int64)
            address = self.items.ctypes.data if self.items.size else 0
            driver.homes[address] = device
            driver.managed |= {address} if managed else set()
            self.__cuda_array_interface__ = {
                **self.items.__array_interface__,
                "data": (address, read_only),
                "stream": stream,
            }

    return Interface


class OldCapsules(Capsules):
    def __dlpack__(self, *, stream):
        return self.items.__dlpack__()


def test_dlpack_with_and_without_versions(driver):
    for wrapper in (Capsules, OldCapsules):
        x = np.arange(6)
        jitprim.scan(wrapper(x[::-2]), out=wrapper(x[::-2]))
        assert x.tolist() == [0, 9, 2, 8, 4, 5]


def test_read_only_memory_is_only_read(on):
    flagged = Capsules(np.frombuffer(np.arange(3).tobytes(), int))
    for frozen in (flagged, on(0, [0, 1, 2], read_only=True)):
        y = on(0, [0, 0, 0])
        jitprim.for_each(3, "y[i] = *(t + i)", y=y, t=frozen)
        with pytest.raises(ValueError, match=r"out is written to, but .*read-only"):
            jitprim.scan(y, out=frozen)
        with pytest.raises(ValueError, match=r"y is written to, but .*read-only"):
            jitprim.for_each(3, "y[i] = 7", y=frozen)
        assert y.items.tolist() == frozen.items.tolist() == [0, 1, 2]


def test_overlapping_tables_are_copied_on_the_device(on):
    a = on(0, range(3001))
    jitprim.transform(a, "t[m - 1 - i]", t=a, m=3001, out=a)
    assert a.items.tolist() == list(range(3000, -1, -1))
    jitprim.transform(Capsules(a.items[::-1]), out=jitprim.computed("t[i] = v", "i8", t=a))
    assert a.items.tolist() == list(range(3001))


def test_waits_are_for_the_gpu_of_the_array(driver, on):
    results = []
    thread = threading.Thread(
        target=lambda: results.append(jitprim.reduce(on(1, [1, 2], stream=1)))
    )
    thread.start()
    thread.join()
    assert results[0].get() == 3
    assert driver.waits == [(1, 1)]
    results.clear()
    assert driver.waits == [(1, 1), (1, None)]


def test_a_wait_with_no_driver_is_an_error():
    with pytest.raises(jitprim.Error, match=r"no driver|waiting for GPU 0 failed"):
        _core.wait_for(0)


def test_a_result_lends_itself_through_dlpack(on):
    result = jitprim.scan(on(0, [1, 2, 3]))
    assert jitprim.reduce(result).get() == 10
    for version, name in ((None, '"dltensor"'), ((1, 2), '"dltensor_versioned"')):
        before = sys.getrefcount(result)
        capsule = result.__dlpack__(max_version=version)
        assert name in repr(capsule)
        assert _core.read_capsule(capsule, "")[1:3] == ((0, 64, 1), (3,))
        assert sys.getrefcount(result) == before + 1
        del capsule
        assert sys.getrefcount(result) == before
    with pytest.raises(BufferError, match="no copies"):
        result.__dlpack__(copy=True)


def test_empty_and_managed_arrays_suit_any_gpu(on):
    for other in (on(0, []), on(0, [0], managed=True)):
        for pair in ((other, on(1, [1, 2])), (on(1, [1, 2]), other)):
            merged = jitprim.merge(*pair)
            assert (merged.device, merged.get().tolist()) == (1, [*other.items, 1, 2])
    with pytest.raises(ValueError, match="b is on GPU 0"):
        jitprim.merge(on(1, [1]), on(0, [2]))


def test_bad_data_are_raised_before_a_later_call_launches(on, monkeypatch):
    x = on(0, [1, 2])
    for later in (jitprim.synchronize, lambda: jitprim.scan(x, out=x)):
        with monkeypatch.context() as patch:
            patch.setattr(
                jitprim._places._place.Place, "settle", lambda place: None
            )  # as with PyTorch
            jitprim.histogram(x, on(0, [0, 5, 2]), out=on(0, [0, 0]))
        with pytest.raises(jitprim.DataError, match="jp_histogram"):
            later()
    assert x.items.tolist() == [1, 2]


def test_an_external_stream_is_let_go_after_each_call(on, monkeypatch):
    foreign = jitprim._places._arrays.FOREIGN
    monkeypatch.setattr(foreign, "stream", lambda device: (0x1000, None))
    monkeypatch.setattr(foreign, "is_external", lambda *stream: True)
    jitprim.reduce(on(0, [1]))
    assert _runtime.queue(0).stream == 0
    with pytest.raises(TypeError):
        jitprim.reduce(on(0, [1]), unused=1)
    assert _runtime.queue(0).stream == 0
