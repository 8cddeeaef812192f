"""What each rank runs for test_comm.py. All draw the same whole input, and compare the calls on
their parts with NumPy on the whole.

usage: ranks_job.py gloo | nccl | mpi
"""

import sys
import weakref

import jitprim
import numpy as np
import pytest
from numpy.testing import assert_array_equal


class Rank:
    """The second rank has no items."""

    def __init__(self, comm, rank, ranks, put=np.array, get=np.asarray):
        self.comm, self.put, self.get, self.is_last = comm, put, get, rank == ranks - 1
        self.random, self.is_alone = np.random.default_rng(21), ranks == 1
        scale = 1 if jitprim.info().backend == "cpu" else 1001
        sizes = self.random.integers(100, 230, ranks) * scale * (np.arange(ranks) != 1)
        self.total, self.part = sizes.sum(), slice(sizes[:rank].sum(), sizes[: rank + 1].sum())

    def draw(self, values):
        whole = self.random.integers(0, values, self.total)
        return whole, self.put(whole[self.part])

    def expect(self, result, expected):
        assert_array_equal(self.get(result), expected, strict=False)


def check_folds(me):
    whole, x = me.draw(100)
    me.expect(jitprim.reduce(x, comm=me.comm), whole.sum())
    me.expect(jitprim.reduce(x, lambda a, b: b, comm=me.comm), whole[-1])
    me.expect(jitprim.scan(x, comm=me.comm), whole.cumsum()[me.part])
    ends = [whole.min(), whole.argmin(), whole.max(), whole.argmax()]
    for result, expected in zip(jitprim.extrema(x, comm=me.comm), ends, strict=True):
        me.expect(result, expected)
    whole = np.sort(whole)  # so that no part has the range of the whole
    me.expect(jitprim.histogram(me.put(whole[me.part]), 7, comm=me.comm), np.histogram(whole, 7)[0])


def check_orders(me):
    whole, x = me.draw(3)
    order = np.argsort(whole, kind="stable")
    me.expect(jitprim.argsort(x, comm=me.comm), order[me.part])
    me.expect(jitprim.top_k(x, 20, descending=False, comm=me.comm)[1], order[:20])
    few = jitprim.top_k(x[:1], 20, descending=False, comm=me.comm)[0]
    assert len(few) == me.get(jitprim.reduce(x[:1] * 0 + 1, comm=me.comm))


def check_groups(me):
    (keys, own_keys), (values, own_values) = me.draw(50), me.draw(1000)
    found, sums = map(me.get, jitprim.group_by(own_keys, own_values, comm=me.comm))
    past = me.get(jitprim.scan(me.put(np.array([len(found)])), comm=me.comm))[0]
    distinct = np.unique(keys)
    assert_array_equal(found, distinct[past - len(found) : past])
    assert_array_equal(sums, np.bincount(keys, values)[found])
    sizes = me.get(jitprim.group_by(own_keys, 1, comm=me.comm)[1])
    assert_array_equal(sizes, np.bincount(keys)[found])
    groups = jitprim.factorize(own_keys, comm=me.comm)[0]
    me.expect(groups, np.searchsorted(distinct, keys)[me.part])
    assert past == len(distinct) or not me.is_last


def check_failures(me):
    whole, x = me.draw(100)
    with pytest.raises(TypeError, match="k must be an integer"):
        jitprim.top_k(x, "many" if me.is_last else 3, comm=me.comm)
    with pytest.raises(ValueError, match="bins gives 0 bins"):
        jitprim.histogram(x, 0 if me.is_last else 7, comm=me.comm)
    with pytest.raises(jitprim.CompileError, match="nowhere"):
        jitprim.reduce(
            jitprim.computed("nowhere" if me.is_last else "i", np.int64, 5), comm=me.comm
        )
    if not me.is_alone:
        with pytest.raises(ValueError, match="the ranks disagree on the type of keys"):
            jitprim.sort(me.put(np.zeros(3, np.int32 if me.is_last else np.int64)), comm=me.comm)
    me.expect(jitprim.reduce(x, comm=me.comm), whole.sum())


def check_all(me):
    for check in (check_folds, check_orders, check_groups, check_failures):
        check(me)


def main(transport):
    if transport == "mpi":
        from mpi4py.MPI import COMM_WORLD as world

        jitprim._transports.PIECE_BYTES = 1000
        return check_all(Rank(world, world.rank, world.size))
    import torch
    import torch.distributed as dist

    device = "cuda" if torch.cuda.is_available() else "cpu"
    dist.init_process_group(transport)
    put, get = lambda x: torch.from_numpy(x).to(device), lambda x: x.cpu().numpy()
    group = weakref.ref(dist.group.WORLD)
    check_all(Rank(group(), dist.get_rank(), dist.get_world_size(), put, get))
    dist.destroy_process_group()
    assert transport != "gloo" or group() is None, "gloo's threads would run while Python exits"
    return None


if __name__ == "__main__":
    main(sys.argv[1])
