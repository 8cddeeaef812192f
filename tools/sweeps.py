"""What tune.py tries for each family of kernels, and on which cases of the benchmark."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sweep:
    """Candidates for a family, or a variant of it. The choices in a candidate multiply."""

    family: str
    candidates: tuple[str, ...]
    cases: dict[str, tuple[str, ...]]  # for each range of item sizes


FOLDS = ("threads=256/512/1024 bytes=16/32/64 blocks=2/4/8",)
COMPACTIONS = ("threads=256/512 items=4/8/16", "threads=128/256 items=63 bytes=112/208")
WINDOWS = ("threads=128/256 vectors=3/5/9",)
COLUMNS = ("threads=128/256 bytes=128/256 row_bytes=128/256",)
RADIX_TILES = (
    "threads=256 resident=2 items=7/15/25/43",
    "threads=512 resident=2 items=5/9/15/25",
    "threads=768 resident=1 items=11/19/43",
)
SAMPLE_TILES = (
    "threads=512 resident=2 items=11/15 leaf_items=9/11",
    "threads=768 resident=1 items=15/19 leaf_items=11/13",
)

SWEEPS = (
    Sweep("transform", ("threads=128/256/512 bytes=16/32/64",), {"-8": ("transform_u32",)}),
    Sweep(
        "reduce/any_order",
        FOLDS,
        {"-2": ("reduce_i8",), "3-4": ("reduce_u32",), "5-8": ("reduce_u64",)},
    ),
    Sweep("reduce/in_order", FOLDS, {"-4": ("reduce_u32_ordered",)}),
    Sweep("reduce/extrema", FOLDS, {"-2": ("argmin_u8",), "3-4": ("argmin_u32", "min_max_u32")}),
    Sweep(
        "scan",
        ("threads=128/256/512 vectors=1/3/5/9", "threads=128 vectors=13/19/25"),
        {"-2": ("scan_u8",), "3-4": ("scan_u32", "scan_f32"), "5-8": ("scan_u64", "scan_affine")},
    ),
    Sweep(
        "compact/any",
        COMPACTIONS,
        {"-2": ("select_u16",), "3-4": ("select_u32",), "9-16": ("select_u128",)},
    ),
    Sweep("compact/all", COMPACTIONS, {"3-4": ("partition_u32", "partition3_u32")}),
    Sweep("compact/few", COMPACTIONS, {"3-4": ("unique_u32", "reduce_by_key_u32_f32")}),
    Sweep("columns/fold", COLUMNS, {"3-4": ("sum_axis_1_8192_8192", "sum_axis_1_22369621_3")}),
    Sweep("columns/scan", COLUMNS, {"3-4": ("scan_axis_1_8192_8192", "scan_axis_1_4194304_16")}),
    Sweep("walk/fold", WINDOWS, {"3-4": ("segmented_reduce_len4", "segmented_reduce_len256")}),
    Sweep("walk/scan", WINDOWS, {"3-4": ("segmented_scan_len256", "scan_by_key_u32_f32")}),
    Sweep("walk/product", WINDOWS, {"3-4": ("spmv_banded_len4", "spmv_banded_len1to64")}),
    Sweep("radix/keys", RADIX_TILES, {"-4": ("sort_u32",), "5-8": ("sort_u64",)}),
    Sweep("radix/stable", RADIX_TILES, {"-4": ("sort_f32",)}),
    Sweep("radix/pairs", RADIX_TILES, {"-4": ("sort_pairs_u32_u32",)}),
    Sweep("sample_sort/bare", SAMPLE_TILES, {"5-8": ("sort_f64_normal", "sort_i64_morton")}),
    Sweep("sample_sort/stable", SAMPLE_TILES, {"5-8": ("sort_pairs_f64_normal",)}),
    Sweep("merge/merge", ("threads=128/256/512 items=5/9/17",), {"-4": ("merge_u32",)}),
    Sweep(
        "merge_sort/keys",
        ("run_threads=256/512 run_items=9/17 items=9/17/33",),
        {"-4": ("sort_u32_comparator",)},
    ),
    Sweep(
        "segmented_sort",
        ("threads=256/512 items=9/17 short_items=5/9",),
        {"-4": ("segmented_sort_len1to64", "segmented_sort_len256", "segmented_sort_len4096")},
    ),
    Sweep(
        "top_k",
        ("filter_threads=256/384/512 filter_blocks=2/3 sample=8192/16384",),
        {"-8": ("median_f32", "top_k_u32_1024"), "9-16": ("median_f64",)},
    ),
    Sweep(
        "histogram/one",
        ("threads=512/1024 small_threads=256/512 bytes=32/64",),
        {"1": ("histogram_u8_256",), "3-4": ("histogram_f32_256", "histogram_f32_2048")},
    ),
    Sweep(
        "bins",
        ("warps=4/8/16 blocks=2/4/6 bytes=48/96",),
        {"-4": ("by_index_10", "by_index_1000", "by_index_1000_zipf")},
    ),
    Sweep("rows", ("threads=128/256 bytes=16/32",), {"-4": ("by_index_rows",)}),
    Sweep("hashing", ("rows=2/4 blocks=3/4/6",), {"5-8": ("group_by_10", "group_by_1000")}),
    Sweep("join", ("slot_eighths=12/16/24 threads=128/256",), {"5-8": ("join_distinct_22",)}),
    Sweep("search", ("threads=256/512/1024 items=2/4",), {"-4": ("search_u32",)}),
    Sweep("find", ("threads=256/512 bytes=32/64",), {"-4": ("find_u32",)}),
)
