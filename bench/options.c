/* The command line. */
#include "device.h"
#include "plan.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: tools/bench [OPTION]... [FILTER]...\n"
    "Times jitprim beside CUB. A filter is a case's name, else a part of names or a pattern.\n"
    "\n"
    "  --sizes LIST        log2 of the counts, as 16,20,full; by default each case's full size\n"
    "  --tune SETTINGS     also time ours under this JITPRIM_TUNE; may be repeated. Choices\n"
    "                      multiply: scan.threads=128/256,scan.vectors=5/7 is four tunings\n"
    "  --top N             show the N fastest tunings of each case (5)\n"
    "  --ragged            use an odd count, about 15/16 of the power of two\n"
    "  --unaligned         start each input one item past an aligned address\n"
    "  --unaligned-output  likewise each output\n"
    "  --seed N            of the inputs (1)\n"
    "  --runs N            take the median of N runs (20)\n"
    "  --timeout SECONDS   after which a measurement counts as hung (20)\n"
    "  --output FILE       merge the figures into this CSV file. By default those of a run with\n"
    "                      no tuning or varied input go to bench/results/GPU.csv\n"
    "  --list              show the cases and their targets; needs no GPU\n";

static long parse_number(const char *option, const char *text, long least, long most) {
    char *end;
    errno = 0;
    long value = strtol(text, &end, 10);
    if (errno || end == text || *end || value < least || value > most)
        errx(2, "--%s: '%s' is not a number from %ld to %ld", option, text, least, most);
    return value;
}

static void add_sizes(bench_options *options, char *list) {
    for (char *word = strtok(list, ", "); word; word = strtok(NULL, ", ")) {
        if (options->size_count == MAX_SIZES)
            errx(2, "--sizes: more than %d sizes", MAX_SIZES);
        options->sizes[options->size_count++] =
            strcasecmp(word, "full") ? (int)parse_number("sizes", word, 0, MAX_LOG2_N) : FULL_SIZE;
    }
}

/* Adds the tuning `chosen` followed by each combination of the choices in `rest`. */
static void add_combinations(bench_options *options, const char *chosen, const char *rest) {
    rest += strspn(rest, ",");
    if (!*rest) {
        if (options->tuning_count == MAX_TUNINGS)
            errx(2, "--tune: more than %d tunings", MAX_TUNINGS - 1);
        if (*chosen)
            options->tunings[options->tuning_count++] = strdup(chosen);
        return;
    }
    const char *end = rest + strcspn(rest, ",");
    const int name_length = (int)strcspn(rest, "=,");
    if (name_length == 0 || rest + name_length == end)
        errx(2, "--tune: '%.*s' is not NAME=VALUE", (int)(end - rest), rest);
    for (const char *value = rest + name_length + 1; value <= end;) {
        const int length = (int)strcspn(value, "/,");
        char *longer;
        if (length == 0)
            errx(2, "--tune: a value of %.*s is missing", name_length, rest);
        if (asprintf(&longer, "%s%s%.*s=%.*s", chosen, *chosen ? "," : "", name_length, rest,
                     length, value) < 0)
            err(2, "--tune");
        add_combinations(options, longer, end);
        free(longer);
        value += length + 1;
    }
}

static void add_tunings(bench_options *options, const char *settings) {
    char compact[1024];
    size_t length = 0;
    for (const unsigned char *c = (const unsigned char *)settings; *c; c++) {
        if (isspace(*c))
            continue;
        if (!isalnum(*c) && !strchr("._-=,/", *c))
            errx(2, "--tune: unexpected '%c' in '%s'", *c, settings);
        if (length + 1 == sizeof compact)
            errx(2, "--tune: longer than %zu characters", length);
        compact[length++] = (char)*c;
    }
    compact[length] = '\0';
    add_combinations(options, "", compact);
}

void options_parse(bench_options *options, int argc, char **argv) {
    static const struct option known[] = {{"sizes", required_argument, NULL, 's'},
                                          {"tune", required_argument, NULL, 't'},
                                          {"top", required_argument, NULL, 'p'},
                                          {"ragged", no_argument, NULL, 'g'},
                                          {"unaligned", no_argument, NULL, 'u'},
                                          {"unaligned-output", no_argument, NULL, 'U'},
                                          {"seed", required_argument, NULL, 'e'},
                                          {"runs", required_argument, NULL, 'r'},
                                          {"timeout", required_argument, NULL, 'w'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"list", no_argument, NULL, 'l'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    *options = (bench_options){
        .tunings = {""}, .tuning_count = 1, .seed = 1, .runs = 20, .top = 5, .timeout = 20};

    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (letter) {
        case 's':
            add_sizes(options, optarg);
            break;
        case 't':
            add_tunings(options, optarg);
            break;
        case 'p':
            options->top = (int)parse_number("top", optarg, 1, MAX_TUNINGS);
            break;
        case 'g':
            options->ragged = true;
            break;
        case 'u':
            options->unaligned = true;
            break;
        case 'U':
            options->unaligned_output = true;
            break;
        case 'e':
            options->seed = (uint64_t)parse_number("seed", optarg, 0, INT_MAX);
            break;
        case 'r':
            options->runs = (int)parse_number("runs", optarg, 1, DEVICE_MAX_RUNS);
            break;
        case 'w':
            options->timeout = (int)parse_number("timeout", optarg, 1, 3600);
            break;
        case 'o':
            options->output = optarg;
            break;
        case 'l':
            options->list = true;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(0);
        default:
            errx(2, "see --help");
        }
    }
    /* A tuning left in the environment must not pass for the default. */
    const char *inherited = getenv("JITPRIM_TUNE");
    if (inherited)
        add_tunings(options, inherited);
    if (options->size_count == 0)
        options->sizes[options->size_count++] = FULL_SIZE;
    options->filters = argv + optind;
    options->filter_count = argc - optind;
}
