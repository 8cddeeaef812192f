"""The array libraries: how to see an array's memory, make another, and find the stream."""

import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .. import _core, _types
from .._errors import Diverted, ReadOnlyError
from .._memory import Memory, Pointer, Shape
from .._runtime import HOST
from .._types import F32, F64, I64, U64, ItemType
from . import _exchange


class Library:
    """NumPy, and whatever it can read. The other libraries override what differs."""

    is_foreign = False  # its arrays on a GPU come through a protocol of exchange
    is_immutable = False
    has_autograd = False
    has_structs = True  # else a result of structs is held as columns
    allocates = False  # GPU memory, from a cache of its own
    plain_types: tuple[type, ...] = ()  # the arrays whose calls can be replayed
    torch_exchange: object = None
    mark_written: Callable[[Sequence[Any]], object] | None = (
        None  # tells it that arrays have changed
    )

    def device(self, array: Any) -> int:
        return HOST

    def roams(self, array: Any) -> bool:
        """Whether a GPU's array is empty or managed, so that any other GPU can use it too."""
        return not all(array.shape) or _core.locate(self.address(array))[1]

    def stream(self, device: int) -> tuple[int, Any]:
        """A GPU's current stream's handle, and an object that keeps it alive."""
        return 0, None

    def stream_reader(self, device: int) -> Callable[[], int]:
        return lambda: self.stream(device)[0]

    def is_external(self, device: int, stream: int, owner: Any) -> bool:
        """Whether the current stream is someone else's, who may destroy it after the call."""
        return False

    def empty_cache(self) -> None:
        """Gives the driver the GPU memory that no array uses."""

    def index_type(self) -> ItemType:
        """Of positions and counts."""
        return I64

    def float_type(self) -> ItemType:
        """Of a Python float beside integers."""
        return F64

    def sum_type(self, item: ItemType) -> ItemType:
        """Of sums and products of such items."""
        return U64 if item.kind == "u" else I64 if item.kind in "bi" else item

    def check_dtype(self, item: ItemType) -> None:
        """Refuses a type that its arrays cannot have."""

    def check_has_memory(self, array: Any) -> None:
        """Refuses an array whose items do not lie at an address with strides."""

    def memory(self, array: Any, name: str, pins: list[Any], write: bool) -> Memory:
        """Only for arrays on a GPU, whose work is ordered with `stream`."""
        raise NotImplementedError

    def empty(self, like: Any, device: int, shape: Shape, item: ItemType) -> Any:
        """Only for a GPU."""
        raise NotImplementedError

    def address(self, array: Any) -> int:
        """Only for arrays on a GPU."""
        raise NotImplementedError

    def probe(self, array: Any) -> tuple[int, tuple[Any, ...]] | None:
        """A plain array's address, and constants for the rest; None if there is more to it."""
        raise NotImplementedError

    def maker(self, array: Any) -> Callable[[], Any]:
        """Makes others like a new array, and does not keep that one alive."""
        raise NotImplementedError

    def to_numpy(self, array: Any, name: str) -> tuple[np.ndarray[Any, Any], ItemType]:
        """Only for arrays on the host. It shares their memory, if they have any."""
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array; give its filled() or compressed() form")
        array = np.asarray(array)
        return array, _types.of_dtype(array.dtype, name)

    def from_numpy(self, like: Any, array: np.ndarray[Any, Any], item: ItemType) -> Any:
        """`array` holds items of the right size, as unsigned integers if NumPy lacks the type."""
        if item.dtype is None:
            array = array.view(np.dtype(item.name))  # known once ml_dtypes is imported
        return array if array.ndim else array[()]


class Torch(Library):
    has_autograd = allocates = True
    has_structs = False

    def __init__(self) -> None:
        self.torch = torch = sys.modules["torch"]
        self.dtypes = {item: getattr(torch, name, None) for name, item in _types.BUILTINS.items()}
        self.items = {dtype: item for item, dtype in self.dtypes.items()}
        self.raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
        self.own_streams: set[int] = set()  # PyTorch never destroys these
        self.plain_types = (torch.Tensor, torch.nn.Parameter)
        self.torch_exchange = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        self.mark_written = self._version_counter()

    def _version_counter(self) -> Callable[[Sequence[Any]], object]:
        """The public function takes twice as long, and before release 2.5 only one tensor."""
        if self.torch.__version__ >= "2.5":
            return self.torch._C._increment_version  # type: ignore[no-any-return]
        return lambda tensors: list(map(self.torch.autograd.graph.increment_version, tensors))

    def check_has_memory(self, array: Any) -> None:
        if self.torch._C._functorch.is_functorch_wrapped_tensor(array):
            raise TypeError(
                "a tensor is inside a transform of torch.func, which is not supported; in place of "
                "vmap give `axis`, and in place of grad use torch.autograd.grad"
            )
        if array.layout is not self.torch.strided:
            raise TypeError(f"a tensor has the layout {array.layout}; give its to_dense() form")

    def device(self, array: Any) -> int:
        self.check_has_memory(array)
        if array.is_cuda:
            return int(array.get_device())
        if not array.is_cpu:
            raise ValueError(f"a tensor is on device {array.device}, which is not supported")
        return HOST

    def stream(self, device: int) -> tuple[int, Any]:
        if self.raw_stream:  # the public way takes several microseconds
            return self.raw_stream(device), None
        return self.torch.cuda.current_stream(device).cuda_stream, None

    def stream_reader(self, device: int) -> Callable[[], int]:
        if self.raw_stream:
            return functools.partial(self.raw_stream, device)
        return super().stream_reader(device)

    def is_external(self, device: int, stream: int, owner: Any) -> bool:
        if stream not in self.own_streams:
            if self.torch.cuda.current_stream(device).stream_id == stream:  # only theirs are so
                return True
            self.own_streams.add(stream)
        return False

    def empty_cache(self) -> None:
        self.torch.cuda.empty_cache()

    def float_type(self) -> ItemType:
        return F32

    def sum_type(self, item: ItemType) -> ItemType:
        return I64 if item.kind in "biu" and item is not U64 else item

    def check_dtype(self, item: ItemType) -> None:
        self._dtype(item)

    def _item(self, array: Any, name: str) -> ItemType:
        return self.items.get(array.dtype) or _types.of_dtype(array.dtype, name)

    def memory(self, array: Any, name: str, pins: list[Any], write: bool) -> Memory:
        if array.is_conj() or array.is_neg():
            if write:
                raise ReadOnlyError(name, "is a lazy view, as conj() gives")
            array = array.resolve_conj().resolve_neg()
            pins.append(array)
        item = self.items.get(array.dtype) or self._item(array, name)
        is_dense = array.is_contiguous()  # as an empty one is
        strides = None if is_dense else [item.size * step for step in array.stride()]
        return Memory(Pointer(array.data_ptr()), item, tuple(array.shape), strides)

    def _dtype(self, item: ItemType) -> Any:
        if not self.dtypes.get(item):
            raise TypeError(f"PyTorch has no dtype for {item.name}")
        return self.dtypes[item]

    def empty(self, like: Any, device: int, shape: Shape, item: ItemType) -> Any:
        dtype = self._dtype(item)
        return like.new_empty(shape) if dtype is like.dtype else like.new_empty(shape, dtype=dtype)

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def probe(self, array: Any) -> tuple[int, tuple[Any, ...]] | None:
        needs_gradient = array.requires_grad and self.torch.is_grad_enabled()
        if needs_gradient or array.is_conj() or array.is_neg():
            return None
        return array.data_ptr(), (array.dtype, self.device(array), array.shape, array.stride())

    def maker(self, array: Any) -> Callable[[], Any]:
        layout = tuple(array.shape), array.stride()
        return functools.partial(
            self.torch.empty_strided, *layout, dtype=array.dtype, device=array.device
        )

    def to_numpy(self, array: Any, name: str) -> tuple[np.ndarray[Any, Any], ItemType]:
        item, array = self._item(array, name), array.detach().resolve_conj().resolve_neg()
        return (array.view(self.torch.int16) if item.dtype is None else array).numpy(), item

    def from_numpy(self, like: Any, array: np.ndarray[Any, Any], item: ItemType) -> Any:
        dtype = self._dtype(item)
        return self.torch.from_numpy(array).view(dtype)


class CuPy(Library):
    allocates = True

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]
        self.plain_types = (self.cupy.ndarray,)

    def device(self, array: Any) -> int:
        return int(array.data.device_id)

    def stream(self, device: int) -> tuple[int, Any]:
        stream = self.cupy.cuda.get_current_stream(device)
        return stream.ptr, stream

    def is_external(self, device: int, stream: int, owner: Any) -> bool:
        is_wrapped = getattr(owner, "_foreign_stream_ref", None) is not None
        return is_wrapped or type(owner) is not self.cupy.cuda.Stream

    def empty_cache(self) -> None:
        self.cupy.get_default_memory_pool().free_all_blocks()

    def memory(self, array: Any, name: str, pins: list[Any], write: bool) -> Memory:
        strides = None if array._c_contiguous else array.strides
        item = _types.of_dtype(array.dtype, name)
        return Memory(Pointer(array.data.ptr), item, array.shape, strides)

    def empty(self, like: Any, device: int, shape: Shape, item: ItemType) -> Any:
        return self._empty(device, shape, item.name if item.dtype is None else item.dtype)

    def _empty(self, device: int, shape: Shape, dtype: Any) -> Any:
        if self.cupy.cuda.runtime.getDevice() == device:
            return self.cupy.ndarray(shape, dtype)
        with self.cupy.cuda.Device(device):
            return self.cupy.ndarray(shape, dtype)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def probe(self, array: Any) -> tuple[int, tuple[Any, ...]] | None:
        return array.data.ptr, (array.dtype, array.data.device_id, array.shape, array.strides)

    def maker(self, array: Any) -> Callable[[], Any]:
        return functools.partial(self._empty, self.device(array), array.shape, array.dtype)


class Foreign(Library):
    """Any that has DLPack or __cuda_array_interface__."""

    is_foreign = True

    def device(self, array: Any) -> int:
        return _exchange.device_of(array)

    def roams(self, array: Any) -> bool:
        return _exchange.roams(array)

    def empty(self, like: Any, device: int, shape: Shape, item: ItemType) -> Any:
        if not hasattr(like, "__array_namespace__"):
            return _exchange.DeviceArray(device, shape, item)
        self.check_dtype(item)
        space = like.__array_namespace__()
        return space.empty(shape, dtype=self._dtype(space, item), device=like.device)

    def to_numpy(self, array: Any, name: str) -> tuple[np.ndarray[Any, Any], ItemType]:
        readable = array if hasattr(array, "__array__") else np.from_dlpack(array)
        return super().to_numpy(readable, name)

    def from_numpy(self, like: Any, array: np.ndarray[Any, Any], item: ItemType) -> Any:
        result = super().from_numpy(like, array, item)
        if not hasattr(like, "__array_namespace__"):
            return result
        return like.__array_namespace__().asarray(result)

    @staticmethod
    def _dtype(space: Any, item: ItemType) -> Any:
        if not hasattr(space, item.name):
            raise TypeError(f"{space.__name__} has no dtype for {item.name}")
        return getattr(space, item.name)


class Jax(Foreign):
    """Without its option x64, JAX puts 32-bit types in place of 64-bit ones."""

    is_immutable = allocates = True
    has_structs = False

    def __init__(self) -> None:
        self.canonical = sys.modules["jax"].dtypes.canonicalize_dtype

    def _narrowed(self, item: ItemType) -> ItemType:
        is_wide = item.size >= 8 and item.kind != "V"
        return _types.of_dtype(self.canonical(item.dtype), "dtype") if is_wide else item

    def index_type(self) -> ItemType:
        return self._narrowed(I64)

    def float_type(self) -> ItemType:
        return self._narrowed(F64)

    def sum_type(self, item: ItemType) -> ItemType:
        wide = super().sum_type(item)
        return item if wide is item else self._narrowed(wide)

    def check_dtype(self, item: ItemType) -> None:
        if item.kind == "V":
            raise TypeError(f"JAX has no dtype for {item.name}")
        if self._narrowed(item) is not item:
            raise TypeError(
                f"the result has dtype {item.name}, which JAX lacks unless its option x64 is set: "
                "jax.config.update('jax_enable_x64', True)"
            )

    def from_numpy(self, like: Any, array: np.ndarray[Any, Any], item: ItemType) -> Any:
        result = Library.from_numpy(self, like, array, item)
        return like.__array_namespace__().asarray(result, device=like.device)


class Traced(Library):
    """The arrays of a framework that is tracing, which have no memory."""

    def __init__(self, framework: str) -> None:
        self.framework = framework

    def device(self, array: Any) -> int:
        raise Diverted(self.framework, is_traced=True)


NUMPY, FOREIGN = Library(), Foreign()
_KNOWN: dict[str, tuple[str, type[Library]]] = {
    "torch": ("Tensor", Torch),
    "cupy": ("ndarray", CuPy),
    "jax": ("Array", Jax),
}
_by_class: dict[type, Library] = dict.fromkeys((np.ndarray, list, tuple, range), NUMPY)
_by_module: dict[str, Library] = {}


def library_named(module: str) -> Library:
    return _by_module.get(module) or _by_module.setdefault(module, _KNOWN[module][1]())


def library_with_plain(kind: type) -> Library | None:
    """The library that has the type among its `plain_types`."""
    module = kind.__module__.partition(".")[0]
    library = library_named(module) if module in _KNOWN else NUMPY
    return library if kind in library.plain_types else None


def _library_of_class(kind: type[Any], module: str) -> Library:
    own = sys.modules[module]
    if module == "jax" and issubclass(kind, own.core.Tracer):
        return Traced("xla")
    if module == "torch" and kind.__torch_dispatch__ is not own.Tensor.__torch_dispatch__:
        return Traced("pytorch")
    return library_named(module)


def library_of(array: Any) -> Library | None:
    """None for anything that is not an array."""
    found = _by_class.get(type(array))
    if found:
        return found
    for module, (base, _) in _KNOWN.items():
        if isinstance(array, getattr(sys.modules.get(module), base, ())):
            return _by_class.setdefault(type(array), _library_of_class(type(array), module))
    if isinstance(array, np.ndarray | np.generic):
        return NUMPY if isinstance(array, np.ndarray) else None
    if hasattr(array, "__dlpack__") or hasattr(array, "__cuda_array_interface__"):
        return FOREIGN
    return NUMPY if hasattr(array, "__array__") else None


def arrays_within(value: Any) -> Iterator[tuple[Any, Library]]:
    """The value if it is an array, or those at any depth of its lists, tuples and dicts."""
    if isinstance(value, list | tuple | dict):
        for member in value.values() if isinstance(value, dict) else value:
            if type(member) not in (int, float):
                yield from arrays_within(member)
    elif library := library_of(value):
        yield value, library
