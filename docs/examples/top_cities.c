/* Answers this query over two CSV files, in three calls with no wait between them:
 *
 *     SELECT city, COUNT(*), COUNT(cents), COALESCE(SUM(cents), 0) AS spent, MAX(cents)
 *     FROM orders JOIN customers ON orders.customer = customers.id
 *     WHERE day >= FIRST_DAY
 *     GROUP BY city ORDER BY spent DESC, city LIMIT K
 *
 * The columns lie as in Apache Arrow: `cents` may be NULL and so has a validity bitmap, and `city` is
 * offsets into bytes. No joined table is ever made: computed views gather from the columns.
 */
#include <jitprim/jitprim.h>

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A city's name is its key: 16 bytes with the first on top, so that numbers sort as names do. */
enum { NAME_BYTES = 16 };
static const char city_of_pair[] = "unsigned __int128 name = 0;\n"
                                   "for (int k = starts[c]; k < starts[c] + 16; k++)\n"
                                   "    name = name << 8 | (k < starts[c + 1] ? letters[k] : 0);\n"
                                   "return name;";

/* All aggregates are one struct, and so one fold. */
JP_STRUCT(Totals, { int32_t orders, priced; int64_t spent, dearest; });
static const char totals_of_pair[] = "valid[o / 8] >> o % 8 & 1 ? Totals{1, 1, cents[o], cents[o]}"
                                     "                          : Totals{1, 0, 0, INT64_MIN}";
static const char add_totals[] = "Totals{a.orders + b.orders, a.priced + b.priced,"
                                 "       a.spent + b.spent, max(a.dearest, b.dearest)}";

/* All arrays are on the device. */
typedef struct Tables {
    int64_t orders, customers;
    const int64_t *customer, *day, *cents;
    const uint8_t *cents_valid;
    const int64_t *id;
    const int32_t *city_starts;
    const uint8_t *city_letters;
} Tables;

/* Rows on the device, and how many there are. */
typedef struct Pairs {
    jp_view order, customer, count, total;
} Pairs;

typedef struct Cities {
    jp_view names, totals, count;
} Cities;

static jp_queue *queue;
static void *allocations[24];
static int allocation_count;

static void check(jp_status status) {
    if (status != JP_OK)
        errx(EXIT_FAILURE, "%s", jp_last_error());
}

static jp_view new_array(const jp_type *type, int64_t n) {
    void **memory = &allocations[allocation_count++];
    check(jp_alloc(queue, (uint64_t)(n + 1) * type->size, memory)); /* a table may not be NULL */
    return JP_ARRAY(type, *memory);
}

static Cities new_cities(int64_t n) {
    return (Cities){new_array(JP_U128, n), new_array(JP_TYPE(Totals), n), new_array(JP_I64, 1)};
}

/* If ids are distinct, there is at most one pair for each order. */
static Pairs join_customers(const Tables *t) {
    const Pairs pairs = {new_array(JP_I32, t->orders), new_array(JP_I32, t->orders),
                         new_array(JP_I64, 1), new_array(JP_I64, 1)};
    check(jp_join(queue,
                  JP_ARGS(join, .left = JP_ARRAY(t->customer), .n_left = t->orders,
                          .right = JP_ARRAY(t->id), .n_right = t->customers, .capacity = t->orders,
                          .left_indices = pairs.order, .right_indices = pairs.customer,
                          .count = pairs.count, .total = pairs.total)));
    return pairs;
}

static Cities group_by_city(const Tables *t, Pairs pairs, int64_t first_day) {
    const jp_binding order = JP_COLUMN("o", JP_I32, pairs.order.data);
    const jp_code *city =
        JP_CODE(city_of_pair, JP_COLUMN("c", JP_I32, pairs.customer.data),
                JP_TABLE("starts", t->city_starts), JP_TABLE("letters", t->city_letters));
    const jp_code *totals = JP_CODE(totals_of_pair, order, JP_TABLE("cents", t->cents),
                                    JP_TABLE("valid", t->cents_valid));
    const jp_code *is_recent = JP_CODE("day[o] >= first_day", order, JP_TABLE("day", t->day),
                                       JP_SCALAR("first_day", &first_day));
    const Cities cities = new_cities(t->customers);
    check(jp_group_by(
        queue,
        JP_ARGS(group_by, .keys = JP_COMPUTED(JP_U128, city), .keys_out = cities.names,
                .values = JP_COMPUTED(JP_TYPE(Totals), totals), .values_out = cities.totals,
                .n = t->orders, .n_device = pairs.count, .keep = is_recent,
                .op = JP_CODE_WITH(NULL, JP_COMMUTATIVE, add_totals), .count = cities.count)));
    return cities;
}

/* Cities that tie stay in the order of their names. */
static Cities best_cities(const Tables *t, Cities all, int64_t k) {
    const Cities best = new_cities(k);
    check(
        jp_top_k(queue, JP_ARGS(top_k, .keys = all.totals, .keys_out = best.totals,
                                .values = all.names, .values_out = best.names, .count = best.count,
                                .n = t->customers, .n_device = all.count, .k = k,
                                .fields = JP_FIELDS(JP_DESCENDING(JP_I64, Totals, spent)))));
    return best;
}

/* The rest reads the tables and prints the answer. */

static void *resized(void *memory, size_t bytes) {
    void *larger = realloc(memory, bytes + 1);
    if (!larger)
        err(EXIT_FAILURE, "a column");
    return larger;
}

static void *download(jp_view array, int64_t n) {
    void *items = resized(NULL, (size_t)n * array.type->size);
    check(jp_download(queue, items, array.data, (uint64_t)n * array.type->size));
    return items;
}

static int64_t download_count(jp_view count) {
    int64_t number;
    check(jp_download(queue, &number, count.data, sizeof number));
    return number;
}

static void print_cities(Cities cities) {
    const int64_t count = download_count(cities.count);
    char(*names)[NAME_BYTES] = download(cities.names, count);
    Totals *totals = download(cities.totals, count);
    for (int64_t k = 0; k < count; k++) {
        for (int byte = NAME_BYTES - 1; byte >= 0 && names[k][byte]; byte--)
            putchar(names[k][byte]);
        printf(",%" PRId32 ",%" PRId32 ",%" PRId64 ",", totals[k].orders, totals[k].priced,
               totals[k].spent);
        if (totals[k].priced)
            printf("%" PRId64, totals[k].dearest);
        putchar('\n');
    }
    free(totals);
    free(names);
}

typedef struct Column {
    uint8_t *bytes;
    size_t size, room;
} Column;

static void append(Column *column, const void *item, size_t bytes) {
    if (column->size + bytes >= column->room)
        column->bytes = resized(column->bytes, column->room = 2 * (column->size + bytes) + 1);
    memcpy(column->bytes + column->size, item, bytes);
    column->size += bytes;
}

static const void *to_device(Column column) {
    void *memory = (void *)new_array(JP_U8, (int64_t)column.size).data;
    check(jp_upload(queue, memory, column.bytes, column.size));
    free(column.bytes);
    return memory;
}

/* A CSV file with a header and no quotes. */
typedef struct Reader {
    const char *name;
    FILE *file;
    char *line;
    size_t room;
    int64_t line_number;
} Reader;

static Reader open_table(const char *name) {
    Reader reader = {name, fopen(name, "r")};
    if (!reader.file)
        err(EXIT_FAILURE, "%s", name);
    return reader;
}

/* Splits the next row into `count` fields, or closes the file at its end. */
static bool read_row(Reader *reader, char **fields, int count) {
    while (getline(&reader->line, &reader->room, reader->file) >= 0) {
        char *rest = reader->line;
        rest[strcspn(rest, "\r\n")] = 0;
        if (reader->line_number++ == 0 || !*rest)
            continue;
        const bool has_quotes = strchr(rest, '"');
        for (int k = 0; k < count; k++)
            fields[k] = strsep(&rest, ",");
        if (rest || !fields[count - 1] || has_quotes)
            errx(EXIT_FAILURE, "%s: line %" PRId64 " must have %d fields, with no quotes",
                 reader->name, reader->line_number, count);
        return true;
    }
    if (ferror(reader->file))
        err(EXIT_FAILURE, "%s", reader->name);
    fclose(reader->file);
    free(reader->line);
    return false;
}

static int64_t parse_number(const char *place, const char *text) {
    char *rest;
    errno = 0;
    const int64_t number = strtoll(text, &rest, 10);
    if (errno || rest == text || rest[strspn(rest, " ")])
        errx(EXIT_FAILURE, "%s: '%s' is not a whole number", place, text);
    return number;
}

static void append_number(Column *column, const Reader *reader, const char *text) {
    append(column, &(int64_t){parse_number(reader->name, text)}, sizeof(int64_t));
}

static void read_orders(const char *name, Tables *t) {
    Column customer = {0}, day = {0}, cents = {0}, valid = {0};
    Reader reader = open_table(name);
    for (char *fields[3]; read_row(&reader, fields, 3); t->orders++) {
        const bool is_valid = *fields[2];
        append_number(&customer, &reader, fields[0]);
        append_number(&day, &reader, fields[1]);
        append_number(&cents, &reader, is_valid ? fields[2] : "0");
        if (t->orders % 8 == 0)
            append(&valid, &(uint8_t){0}, 1);
        valid.bytes[t->orders / 8] |= (uint8_t)(is_valid << t->orders % 8);
    }
    t->customer = to_device(customer);
    t->day = to_device(day);
    t->cents = to_device(cents);
    t->cents_valid = to_device(valid);
}

static void read_customers(const char *name, Tables *t) {
    Column id = {0}, starts = {0}, letters = {0};
    Reader reader = open_table(name);
    append(&starts, &(int32_t){0}, sizeof(int32_t));
    for (char *fields[2]; read_row(&reader, fields, 2); t->customers++) {
        if (strlen(fields[1]) > NAME_BYTES)
            errx(EXIT_FAILURE, "%s: '%s' has more than %d bytes", name, fields[1], NAME_BYTES);
        append_number(&id, &reader, fields[0]);
        append(&letters, fields[1], strlen(fields[1]));
        if (letters.size > INT32_MAX - NAME_BYTES)
            errx(EXIT_FAILURE, "%s: offsets have 32 bits here, so names must be under 2 GiB", name);
        append(&starts, &(int32_t){(int32_t)letters.size}, sizeof(int32_t));
    }
    t->id = to_device(id);
    t->city_starts = to_device(starts);
    t->city_letters = to_device(letters);
}

/* The library never falls back to the cpu back end unasked. */
static jp_context *create_context(void) {
    jp_context *context;
    jp_status status = jp_context_create(NULL, &context);
    if ((status == JP_ERROR_NO_DRIVER || status == JP_ERROR_NO_DEVICE) &&
        !getenv("JITPRIM_BACKEND")) {
        warnx("no usable GPU, so using the slow cpu back end (%s)", jp_last_error());
        status = jp_context_create(JP_OPTIONS(.backend = JP_BACKEND_CPU), &context);
    }
    check(status);
    return context;
}

int main(int argc, char **argv) {
    if (argc != 5)
        errx(2, "give ORDERS.csv (customer,day,cents), CUSTOMERS.csv (id,city), FIRST_DAY and K");
    const int64_t first_day = parse_number("FIRST_DAY", argv[3]), k = parse_number("K", argv[4]);
    if (k < 1)
        errx(2, "K must be positive");
    jp_context *context = create_context();
    check(jp_queue_create(context, NULL, &queue));
    Tables tables = {0};
    read_orders(argv[1], &tables);
    read_customers(argv[2], &tables);

    const Pairs pairs = join_customers(&tables);
    const Cities cities = group_by_city(&tables, pairs, first_day);
    const Cities best = best_cities(&tables, cities, k < tables.customers ? k : tables.customers);

    if (download_count(pairs.total) > tables.orders)
        errx(EXIT_FAILURE, "%s: ids repeat, so there are more pairs than orders", argv[2]);
    print_cities(best);
    while (allocation_count > 0)
        check(jp_free(queue, allocations[--allocation_count]));
    jp_queue_destroy(queue);
    jp_context_destroy(context);
    if (fflush(stdout) != 0)
        err(EXIT_FAILURE, "standard output");
    return EXIT_SUCCESS;
}
