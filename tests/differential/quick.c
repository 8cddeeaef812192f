/* The batches of the quick run. Their pins lead to kernels and fallbacks that would be missed,
 * and all else is left to the seed. */
#include "batch.h"

static const char *const pinned[] = {
    /* Sorts by bits: in one block, by passes and a finish, by samples, and with a gather. */
    "primitive=sort order=natural tuning=small key=u32 outputs=keys",
    "primitive=sort order=natural tuning=wide key=i64 outputs=pairs value=u32",
    "primitive=sort order=natural tuning=small key=u64 outputs=keys mixed_views=no data=crowded",
    "primitive=sort order=natural tuning=rare key=bf16 outputs=pairs value=Bytes32",
    "primitive=sort order=natural tuning=wide key=f64 outputs=keys",
    "primitive=sort order=fields tuning=small key=Bytes12",
    /* The merge sort, two ways and more. */
    "primitive=sort order=less tuning=wide key=u16",
    "primitive=sort order=nan_less tuning=small key=f32 outputs=pairs",
    "primitive=sort order=hash tuning=long key=Bytes72",

    "primitive=segmented_sort order=natural tuning=small key=f32 segments=offsets",
    "primitive=segmented_sort order=natural tuning=rare key=u16 segments=length",
    "primitive=segmented_sort order=hash tuning=small segments=ranges",
    "primitive=segmented_sort order=natural tuning=small key=u32 segments=axis",

    "primitive=top_k order=natural tuning=wide key=i8 k=many",
    "primitive=segmented_top_k order=natural tuning=wide key=bf16 k=some segments=length",
    "primitive=top_k order=natural tuning=small key=f32 k=most unordered=no",
    "primitive=top_k order=nan_less tuning=small key=f64 k=some",
    "primitive=nth order=natural tuning=small key=f32 segments=offsets many_ranks=no",
    "primitive=segmented_top_k order=natural tuning=small key=f16 k=few segments=length",
    "primitive=segmented_top_k order=minus tuning=small k=few segments=offsets",

    "primitive=merge order=natural tuning=small key=u32",
    "primitive=merge order=hash tuning=wide",
    "primitive=search tuning=small key=f32 order=natural queries_sorted=no segments=none",
    "primitive=search tuning=small key=u64 order=less queries_sorted=yes segments=none",
    "primitive=search tuning=small key=f32 segments=axis",
    "primitive=search tuning=small key=u32 segments=offsets",

    "primitive=select tuning=wide test=flags flag=bool",
    "primitive=reduce tuning=wide type=u8 op=dihedral",
    "primitive=scan tuning=small type=Affine",
    "primitive=extrema tuning=small type=f16 order=natural segments=none",
    "primitive=extrema tuning=wide type=i32 segments=offsets",
    "primitive=segmented_reduce tuning=wide type=Affine segments=offsets",
    "primitive=segmented_reduce tuning=small type=u16 segments=axis",
    "primitive=segmented_scan tuning=small type=u32 op=dihedral segments=ranges",
    "primitive=segmented_scan tuning=wide type=f32 segments=offsets",
    "primitive=segmented_scan tuning=small type=u16 op=dihedral segments=axis",
    "primitive=adjacent_difference type=u32 segments=axis",

    ("primitive=histogram weights=no tuning=rare type=i32 bins=many "
     "mixed_views=yes out.view=reversed"),
    "primitive=histogram weights=no tuning=rare type=u16 channels=1 bins=few",
    "primitive=histogram weights=no tuning=small type=u8 channels=3 bins=few",
    "primitive=histogram weights=yes tuning=small type=bf16 binning=even",
    "primitive=group_by tuning=small key=i64 order=natural groups=yes",
    "primitive=reduce_by_index tuning=small type=u16 rows=yes",
    "primitive=copy_strided rank=2 in.rotation=0 out.rotation=1 in.quirk=dense type=u32",
};

/* After those, each primitive has this many batches with no pin. */
enum { FREE_ROUNDS = 2 };

const char *quick_pins(int64_t batch) {
    if (batch < LENGTH(pinned))
        return text_of("scale=tiny %s", pinned[batch]);
    return batch < LENGTH(pinned) + FREE_ROUNDS * FAMILY_COUNT ? "scale=tiny" : NULL;
}
