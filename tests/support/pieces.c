#include "pieces.h"

#include "test.h"

enum { MIN_TEAMS = 12, THREADS_OF_WARP_TESTS = 64, ARENA_BYTES = 40 << 10 };

static const char helpers[] =
    "constexpr int TILE = TEAM * ITEMS;\n"
    "int rank(const T &x) { return *(const uint8_t *)&x >> 5 & 3; }\n"
    "struct Lower { bool operator()(const T &a, const T &b) const { return rank(a) < rank(b); } "
    "};\n"
    "struct Same { bool operator()(const T &a, const T &b) const { return rank(a) == rank(b); } "
    "};\n"
    "T blank() { T x; memset(&x, 0xFF, sizeof x); return x; }\n"
    "#define STORAGE(...) auto &storage = *(__VA_ARGS__ *)arena; \\\n"
    "    static_assert(sizeof storage <= SHARE)\n"
    "extern \"C\" __global__ void __launch_bounds__(THREADS) pieces(\n"
    "        const T *tiles, const int *valids, const int *picks, T *outs, int *all_marks) {\n"
    "    __shared__ __align__(128) char shared[SHARE * TEAMS];\n"
    "    int team = 0, me = threadIdx.x;\n"
    "    if constexpr (!OF_BLOCKS) {\n"
    "        if (!jp::in_logical_warp<WIDTH>()) return;\n"
    "        team = jp::logical_warp<WIDTH>(), me = jp::logical_lane<WIDTH>();\n"
    "    }\n"
    "    auto meet = [&] {\n"
    "        if (OF_BLOCKS) __syncthreads();\n"
    "        else __syncwarp(~0u >> (32 - WIDTH) << (threadIdx.x % 32 - me));\n"
    "    };\n"
    "    char *arena = shared + team * SHARE;\n"
    "    team += blockIdx.x * TEAMS;\n"
    "    const T *in = tiles + team * (TILE + 1), seed = in[TILE];\n"
    "    const int *pick = picks + team * TILE, valid = valids[team];\n"
    "    const int threads = (valid + ITEMS - 1) / ITEMS;\n"
    "    const int mine = min(ITEMS, valid - me * ITEMS);\n"
    "    const T item = me < threads ? in[me] : blank();\n"
    "    T *out = outs + team * (TILE + TEAM), items[ITEMS];\n"
    "    int *marks = all_marks + team * (TILE + TEAM);\n"
    "    Op op; Lower less; Same equal;\n"
    "    auto put = [&](const T *x) { for (int k = 0; k < mine; k++) out[me * ITEMS + k] = x[k]; "
    "};\n"
    "    auto start = [&] {\n"
    "        for (int k = 0; k < ITEMS; k++) items[k] = k < mine ? in[me * ITEMS + k] : blank();\n"
    "    };\n"
    "    auto end = [&] {\n"
    "        meet();\n"
    "        out += gridDim.x * TEAMS * (TILE + TEAM), marks += gridDim.x * TEAMS * (TILE + "
    "TEAM);\n"
    "    };\n";

static const jp_code checked_code = {
    .text = "{ if (a <= 0 || a % 32 || b <= 0 || b % 32) __trap(); return a + b; }"};

Operator checked_sum(void) {
    Operator op = built_in_operator("sum", JP_I32);
    op.code = &checked_code;
    return op;
}

static const char *operator_source(const Operator *op) {
    if (op->code == jp_builtin_operator(op->name))
        return format_text("using Op = jp::%c%s;", op->name[0] - 'a' + 'A', op->name + 1);
    return format_text("struct Op { T operator()(const T &a, const T &b) const { %s %s; } };",
                       op->code->text[0] == '{' ? "" : "return", op->code->text);
}

/* The launch for a suite, with no data yet. */
typedef struct Launch {
    jp_definition definitions[8];
    jp_view arguments[5];
    jp_launch_args args;
    int teams, piece_count;
} Launch;

static Launch *plan(const Suite *suite, const Operator *op, int team, int items) {
    Launch *launch = blank_host(JP_U8, sizeof(Launch));
    const char *source = format_text("#include <jitprim/thread/operators.cuh>\n"
                                     "#include <jitprim/warp/shuffle.cuh>\n%s%s\n%s",
                                     suite->includes, operator_source(op), helpers);
    int count = 0;
    for (; suite->pieces[count].reference; count++)
        source = format_text("%s    start(); { %s } end();\n", source, suite->pieces[count].code);

    int threads = suite->of_blocks ? team : THREADS_OF_WARP_TESTS;
    int teams = suite->of_blocks ? 1 : threads / 32 * (32 / team);
    int blocks = (MIN_TEAMS + teams - 1) / teams;
    *launch = (Launch){
        {JP_USING("T", op->type), JP_CONSTANT("TEAM", team), JP_CONSTANT("ITEMS", items),
         JP_CONSTANT("THREADS", threads), JP_CONSTANT("TEAMS", teams),
         JP_CONSTANT("OF_BLOCKS", suite->of_blocks), JP_CONSTANT("WIDTH", team < 32 ? team : 32),
         JP_CONSTANT("SHARE", ARENA_BYTES / teams / 128 * 128)},
        {JP_ARRAY(op->type, NULL), JP_ARRAY(JP_I32, NULL), JP_ARRAY(JP_I32, NULL),
         JP_ARRAY(op->type, NULL), JP_ARRAY(JP_I32, NULL)},
        *JP_ARGS(launch, .entry = "pieces", .source = format_text("%s}", source),
                 .definitions = launch->definitions,
                 .definition_count = LENGTH(launch->definitions), .arguments = launch->arguments,
                 .argument_count = LENGTH(launch->arguments), .grid = {blocks}, .block = {threads}),
        blocks * teams,
        count};
    return launch;
}

void expect_pieces_compile_for_gpus(const Suite *suite, Operator op, int team, int items) {
    EXPECT_COMPILES_FOR_GPUS(&plan(suite, &op, team, items)->args);
}

/* The edges of a tile, a thread and a warp, and then any. */
static int choose_valid(int team, int size, int items) {
    const int edges[] = {size, 0, 1, size - 1, items, items + 1, 32 * items, 32 * items + 1};
    return team < LENGTH(edges) && edges[team] <= size ? edges[team] : (int)random_between(1, size);
}

static Tile *random_tiles(const Operator *op, int teams, int team, int items) {
    int size = team * items;
    void *in = random_operands(op, teams * (size + 1L));
    for (int i = 0; op->code == &checked_code && i < teams * (size + 1); i++)
        ((int32_t *)in)[i] = 32 * (int32_t)random_between(1, 1000);
    int32_t *picks = blank_host(JP_I32, (int64_t)teams * size);
    Tile *tiles = blank_host(JP_U8, teams * (int64_t)sizeof(Tile));
    for (int k = 0; k < teams; k++) {
        int valid = choose_valid(k, size, items);
        const void *first = item_at(op->type, in, k * (size + 1L));
        tiles[k] = (Tile){
            op,
            team,
            items,
            size,
            valid,
            (valid + items - 1) / items,
            first,
            item_at(op->type, first, size),
            memcpy(picks + (ptrdiff_t)k * size, random_permutation(size), size * sizeof *picks)};
    }
    return tiles;
}

void expect_pieces(const Suite *suite, Operator op, int team, int items) {
    int64_t scope = begin_scope();
    const jp_type *type = op.type;
    describe_case("%s of %s, %d threads of %d items", op.name, type->name, team, items);
    Launch *launch = plan(suite, &op, team, items);
    int64_t teams = launch->teams, size = (int64_t)team * items, slots = size + team;
    Tile *tiles = random_tiles(&op, launch->teams, team, items);
    int32_t *valids = blank_host(JP_I32, teams);
    for (int k = 0; k < teams; k++)
        valids[k] = tiles[k].valid;
    void *d_out = blank_device(type, launch->piece_count * teams * slots);
    int32_t *d_marks = blank_device(JP_I32, launch->piece_count * teams * slots);
    launch->arguments[0].data = to_device(type, tiles->in, teams * (size + 1));
    launch->arguments[1].data = to_device(JP_I32, valids, teams);
    launch->arguments[2].data = to_device(JP_I32, tiles->pick, teams * size);
    launch->arguments[3].data = d_out;
    launch->arguments[4].data = d_marks;
    OK(jp_launch(test_queue(), &launch->args));

    FOR_EACH_ROUND (piece, launch->piece_count) {
        describe_case("%s of %s, %d threads of %d items: %s", op.name, type->name, team, items,
                      suite->pieces[piece].code);
        void *out = blank_host(type, teams * slots);
        int32_t *marks = blank_host(JP_I32, teams * slots);
        for (int k = 0; k < teams; k++) {
            tiles[k].out = item_at(type, out, k * slots);
            tiles[k].marks = marks + k * slots;
            suite->pieces[piece].reference(&tiles[k]);
        }
        EXPECT_VALUES(type, item_at(type, d_out, piece * teams * slots), out, teams * slots);
        EXPECT_ITEMS(JP_I32, d_marks + piece * teams * slots, marks, teams * slots);
    }
    end_scope(scope);
}

const void *tile_item(const Tile *tile, int i) {
    return item_at(tile->op->type, tile->in, i);
}

int item_rank(const void *item) {
    return *(const uint8_t *)item >> 5 & 3;
}

void expect_item(const Tile *tile, int place, const void *item) {
    memcpy(item_at(tile->op->type, tile->out, place), item, tile->op->type->size);
}

void expect_total(const Tile *tile, const void *item) {
    for (int thread = 0; thread < tile->team; thread++)
        expect_item(tile, tile->size + thread, item);
}

const void *fold_of(const Tile *tile, const void *prefix, int first, int end) {
    return serial_reduce(tile->op, prefix, tile_item(tile, first), end - first);
}

void copied(const Tile *tile) {
    memcpy(tile->out, tile->in, tile->valid * tile->op->type->size);
}

void scattered(const Tile *tile) {
    for (int i = 0; i < tile->size; i++)
        expect_item(tile, tile->pick[i], tile_item(tile, i));
}

void reduced(const Tile *tile) {
    if (tile->valid)
        expect_item(tile, 0, fold_of(tile, NULL, 0, tile->valid));
}

void reduced_threads(const Tile *tile) {
    if (tile->valid)
        expect_item(tile, 0, fold_of(tile, NULL, 0, tile->threads));
}

void totalled_threads(const Tile *tile) {
    if (tile->valid)
        expect_total(tile, fold_of(tile, NULL, 0, tile->threads));
}

static void expect_scan(const Tile *tile, const void *prefix, bool inclusive) {
    const jp_type *type = tile->op->type;
    const void *folds = serial_scan(tile->op, prefix, tile->in, tile->valid);
    memcpy(tile->out, item_at(type, folds, inclusive), tile->valid * type->size);
    if (prefix || tile->valid)
        expect_total(tile, item_at(type, folds, tile->valid));
}

void scanned(const Tile *tile) {
    expect_scan(tile, NULL, true);
}

void scanned_after_seed(const Tile *tile) {
    expect_scan(tile, tile->seed, true);
}

void scanned_exclusively(const Tile *tile) {
    expect_scan(tile, tile->seed, false);
}

void sorted(const Tile *tile) {
    for (int rank = 0, place = 0; place < tile->valid; rank++)
        for (int i = 0; i < tile->valid; i++)
            if (item_rank(tile_item(tile, i)) == rank)
                expect_item(tile, place++, tile_item(tile, i));
}
