"""`comm=`, with ranks as threads, under torchrun and under mpirun. ranks_job.py has the checks."""

import ctypes
import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import jitprim
import numpy as np
import pytest
import ranks_job
from conftest import framework


class Threads:
    """A transport between threads, which takes host memory."""

    takes_device_memory = False

    def __init__(self, rank, offers, barrier):
        self.rank, self.ranks, self.offers, self.barrier = rank, len(offers), offers, barrier

    def gather(self, offer):
        self.offers[self.rank] = offer
        self.barrier.wait()
        offers = list(self.offers)
        self.barrier.wait()
        return offers

    def all_reduce(self, numbers):
        words = np.frombuffer(numbers.as_bytes(), np.uint64)
        words[:] = sum(self.gather(words.copy()))

    def all_to_all(self, send, sent, receive, received):
        offers = self.gather((bytes(send.as_bytes()), sent))
        joined = b"".join(data[at[self.rank] : at[self.rank + 1]] for data, at in offers)
        assert len(joined) == received[-1]
        ctypes.memmove(receive.address, joined, len(joined))


@pytest.fixture
def on_threads(monkeypatch):
    monkeypatch.setattr(jitprim._comm, "transport_of", lambda transport: transport)

    def run(ranks, job):
        offers, barrier = [None] * ranks, threading.Barrier(ranks, timeout=300)
        with ThreadPoolExecutor(ranks) as pool:
            return list(pool.map(lambda rank: job(Threads(rank, offers, barrier)), range(ranks)))

    return run


def test_four_threads(on_threads):
    """It comes first, so that the processes below need not each compile."""
    on_threads(4, lambda comm: ranks_job.check_all(ranks_job.Rank(comm, comm.rank, comm.ranks)))


def test_all_try_again_when_one_lacks_memory(on_threads, monkeypatch):
    emptied = []
    monkeypatch.setattr(jitprim._places._arrays.NUMPY, "empty_cache", lambda: emptied.append(True))

    def job(comm):
        with pytest.raises(MemoryError):
            keys = jitprim.computed("i", np.int64, 2**38 * comm.rank)
            jitprim.sort(keys, out=jitprim.computed("(void)v", np.int64), comm=comm)

    on_threads(2, job)
    assert len(emptied) == 2


def test_a_transports_exception_is_raised_as_it_is(on_threads, monkeypatch):
    monkeypatch.setattr(Threads, "all_reduce", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        on_threads(1, lambda comm: jitprim.reduce(np.arange(3), comm=comm))


def test_a_plan_compiles_with_no_other_rank(on_threads):
    def job(comm):
        x = np.arange(3, dtype=np.uint16) + comm.rank
        return jitprim.Plan(jitprim.reduce, x, "a ^ b", comm=comm), x

    plans = on_threads(2, lambda comm: job(comm) if comm.rank == 0 else None)
    before = jitprim.info()
    plan, x = plans[0]
    assert on_threads(2, lambda comm: plan(x + comm.rank, comm=comm)) == [3, 3]
    assert (jitprim.info().compiles, jitprim.info().disk_hits) == (
        before.compiles,
        before.disk_hits,
    )


def test_what_is_no_group_is_refused():
    with pytest.raises(TypeError, match=r"comm must be a torch\.distributed group"):
        jitprim.sort(np.arange(3), comm="world")


def leave_the_network():
    """Launchers listen on every interface. Where the system allows it, they get only loopback."""
    clone_newnet, siocsifflags, iff_up = 0x40000000, 0x8914, 1
    if ctypes.CDLL(None).unshare(clone_newnet) == 0:
        with socket.socket() as control:
            fcntl.ioctl(control, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))


def launch(*command, **settings):
    settings = {"JITPRIM_BACKEND": jitprim.info().backend, **settings, **os.environ}
    done = subprocess.run(
        command, env=settings, preexec_fn=leave_the_network, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def torchrun(ranks, backend, **settings):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch(
        *(sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"),
        *("--master-addr=127.0.0.1", f"--master-port={port}", ranks_job.__file__, backend),
        **settings,
    )


def test_torchrun_over_gloo(torch):
    torchrun(4, "gloo", GLOO_SOCKET_IFNAME="lo")


def test_torchrun_over_nccl(cuda_torch):
    """Ranks can share a GPU from NCCL 2.30."""
    ranks = 4 if cuda_torch.cuda.nccl.version() >= (2, 30) else 1
    torchrun(ranks, "nccl", NCCL_SOCKET_IFNAME="lo", NCCL_MULTI_RANK_GPU_ENABLE="1")


def test_mpirun_with_mpi4py():
    framework("mpi4py")
    mpirun = (
        os.environ.get("TEST_MPIRUN") or shutil.which("mpirun.openmpi") or shutil.which("mpirun")
    )
    if not mpirun:
        pytest.skip("needs Open MPI")
    launch(
        *(mpirun, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "4"),
        *(sys.executable, ranks_job.__file__, "mpi"),
        OMPI_MCA_pml="ob1",
        OMPI_MCA_btl="self,vader",
        OMPI_MCA_btl_vader_single_copy_mechanism="none",
        OMPI_MCA_oob_tcp_if_include="lo",
        OMPI_MCA_mpi_yield_when_idle="1",
        HWLOC_COMPONENTS="-gl,-opencl",
    )
