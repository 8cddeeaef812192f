"""GPU parallel primitives with your own operators, for NumPy, PyTorch, CuPy and JAX arrays.

    jitprim.reduce(x, np.maximum)
    jitprim.select(x, lambda x: x > limit)
    jitprim.sort(x, "abs(a) < abs(b)")

Each call runs on the current stream of its arrays' library, and gives arrays of the same kind.
Code is a Python function, or a string of CUDA C++. Further keywords bind scalars and tables that it
names, and in a string T is the type of a, x or v.
"""

from . import _core
from ._coding._functions import TranslationError, source
from ._errors import CompileError, DataError, Error
from ._operands import Code, column, computed, head
from ._places._exchange import DeviceArray
from ._plan import Plan, ship
from ._primitives.compaction import (
    argselect,
    find_runs,
    partition,
    reduce_by_key,
    run_length_decode,
    run_length_encode,
    select,
    split,
    unique,
    unique_by_key,
)
from ._primitives.elementwise import (
    adjacent_difference,
    copy_batched,
    copy_strided,
    for_each,
    launch,
    transform,
)
from ._primitives.folds import Extrema, argmax, argmin, extrema, reduce, scan, spmv
from ._primitives.groups import factorize, group_by, reduce_by_index
from ._primitives.histogram import histogram
from ._primitives.joins import isin, join
from ._primitives.merging import argmerge, merge, merge_by_key, set_operation, set_operation_by_key
from ._primitives.quantiles import median, quantile
from ._primitives.recurrence import recurrence
from ._primitives.searching import find, search
from ._primitives.sorting import argsort, sort, sort_by_key
from ._primitives.top_k import top_k, top_k_by_key
from ._runtime import Info, configure, free_scratch, info, synchronize
from ._types import struct_dtype

__version__: str = _core.VERSION

__all__ = [
    "Code",
    "CompileError",
    "DataError",
    "DeviceArray",
    "Error",
    "Extrema",
    "Info",
    "Plan",
    "TranslationError",
    "adjacent_difference",
    "argmax",
    "argmerge",
    "argmin",
    "argselect",
    "argsort",
    "column",
    "computed",
    "configure",
    "copy_batched",
    "copy_strided",
    "extrema",
    "factorize",
    "find",
    "find_runs",
    "for_each",
    "free_scratch",
    "group_by",
    "head",
    "histogram",
    "info",
    "isin",
    "join",
    "launch",
    "median",
    "merge",
    "merge_by_key",
    "partition",
    "quantile",
    "recurrence",
    "reduce",
    "reduce_by_index",
    "reduce_by_key",
    "run_length_decode",
    "run_length_encode",
    "scan",
    "search",
    "select",
    "set_operation",
    "set_operation_by_key",
    "ship",
    "sort",
    "sort_by_key",
    "source",
    "split",
    "spmv",
    "struct_dtype",
    "synchronize",
    "top_k",
    "top_k_by_key",
    "transform",
    "unique",
    "unique_by_key",
]
