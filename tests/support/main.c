/* Runs the registered tests that the command line chooses. */
#include "test.h"

#include <fnmatch.h>
#include <getopt.h>

enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

static const char usage[] =
    "Usage: %s [--sanitize | --huge | --alone | --compile] [--part K/N] [--list] [--seed N] "
    "[PATTERN...]\n"
    "  PATTERN     only tests whose name contains it; * and ? are wildcards\n"
    "  --sanitize  only the quick subset that reaches every kernel\n"
    "  --huge      only the tests past 2^32 items, which need a GPU\n"
    "  --alone     only the tests that cannot share a GPU's memory with others\n"
    "  --compile   only the tests that build kernels for GPUs and run none\n"
    "  --part K/N  only every Nth of those, starting with the Kth\n"
    "  --list      print the tests and run none\n"
    "  --seed N    other random data\n";

typedef struct Choice {
    unsigned tag;
    unsigned long part, parts;
    bool list;
    char **patterns; /* ends with NULL */
} Choice;

static bool is_chosen(const Test *test, const Choice *choice) {
    if (choice->tag ? !(test->tags & choice->tag) : test->tags & (PAST_32_BITS | ALONE | COMPILES))
        return false;
    for (char **pattern = choice->patterns; *pattern; pattern++) {
        char anywhere[256];
        (void)snprintf(anywhere, sizeof anywhere, "*%s*", *pattern);
        if (fnmatch(anywhere, test->name, 0) == 0)
            return true;
    }
    return !choice->patterns[0];
}

static int run_chosen(const char *program, const Choice *choice) {
    static struct CMUnitTest chosen[4096];
    size_t count = 0, matches = 0;
    for (Test *test = registered_tests(); test; test = test->next) {
        if (!is_chosen(test, choice) || matches++ % choice->parts != choice->part - 1)
            continue;
        if (choice->list)
            printf("%s: %s\n", test->file, test->name);
        assert_true(count < LENGTH(chosen));
        chosen[count++] = (struct CMUnitTest){test->name, run_test_body, NULL, end_test, test};
    }
    if (choice->list)
        return EXIT_SUCCESS;
    if (!count) {
        printf("No test matches.\n");
        return EXIT_SKIPPED;
    }
    if (choice->tag == PAST_32_BITS && !on_gpu()) {
        printf("Skipped %zu tests that need a GPU.\n", count);
        return EXIT_SKIPPED;
    }
    return _cmocka_run_group_tests(program, chosen, count, NULL, NULL) ? EXIT_FAILURE
                                                                       : EXIT_SUCCESS;
}

static bool parse_part(const char *text, Choice *choice) {
    char *end;
    choice->part = strtoul(text, &end, 10);
    choice->parts = *end == '/' ? strtoul(end + 1, &end, 10) : 0;
    return !*end && choice->part >= 1 && choice->part <= choice->parts;
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"sanitize", no_argument, NULL, 's'},
                                            {"huge", no_argument, NULL, 'g'},
                                            {"alone", no_argument, NULL, 'a'},
                                            {"part", required_argument, NULL, 'p'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"seed", required_argument, NULL, 'r'},
                                            {"compile", no_argument, NULL, 'c'},
                                            {0}};
    Choice choice = {.part = 1, .parts = 1};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 's':
            choice.tag = SANITIZE;
            break;
        case 'g':
            choice.tag = PAST_32_BITS;
            break;
        case 'a':
            choice.tag = ALONE;
            break;
        case 'c':
            choice.tag = COMPILES;
            break;
        case 'p':
            if (parse_part(optarg, &choice))
                break;
            printf("--part: '%s' is not K/N with K from 1 to N\n", optarg);
            return EXIT_USAGE;
        case 'l':
            choice.list = true;
            break;
        case 'r':
            vary_random(strtoull(optarg, NULL, 0));
            break;
        default:
            printf(usage, argv[0]);
            return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
        }
    }
    choice.patterns = argv + optind;
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    return run_chosen(argv[0], &choice);
}
