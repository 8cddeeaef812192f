#include "cli.h"

#include "cache/settings.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: jitprim COMMAND [OPTION...]\n"
    "\n"
    "Commands:\n"
    "  info                 check the settings; show the driver, GPU, NVRTC and cache, and\n"
    "                       how to get what is missing\n"
    "  cache path           print the cache's folder\n"
    "  cache list [--json]  list the compiled kernels\n"
    "  cache show KEY       a kernel's record, registers and generated source;\n"
    "                       the first digits of the key are enough\n"
    "  cache verify         check every kernel and the index, and change nothing\n"
    "  cache prune          remove damaged kernels and, past the cap, the least recently\n"
    "                       used; rebuild the index\n"
    "  cache clear          remove every kernel; other files in the folder stay\n"
    "  cache build FILE --target LIST --dir DIR\n"
    "                       compile the calls that JITPRIM_RECORD=FILE recorded, with no GPU,\n"
    "                       into a folder for JITPRIM_READ_ONLY_CACHE_DIRS\n"
    "\n"
    "Options:\n"
    "  --dir DIR            the cache; by default $JITPRIM_CACHE_DIR, else\n"
    "                       $XDG_CACHE_HOME/jitprim, else ~/.cache/jitprim\n"
    "  --max-bytes SIZE     the cap for prune, such as 200MB; by default\n"
    "                       $JITPRIM_CACHE_MAX_BYTES, else 1GiB\n"
    "  --target LIST        what to build for, such as sm_80,sm_90; compute_90 gives PTX,\n"
    "                       which runs on that GPU and all later ones\n"
    "  --max-items COUNT    the largest count to build for, such as 1000000; 2^32 by default\n"
    "  -h, --help           print this text\n"
    "  -V, --version        print the version\n"
    "\n"
    "Exit status: 0 on success; 1 on failure, on a bad setting or if verify finds damage;\n"
    "2 on wrong usage.\n";

enum { TAKES_KEY = 1, TAKES_JSON = 2, TAKES_CAP = 4, IN_CACHE = 8, BUILDS = 16 };

typedef struct Command {
    const char *name;
    int (*run)(const Request *request);
    unsigned traits;
} Command;

static const Command commands[] = {
    {"info", report_info, 0},
    {"path", cache_path, IN_CACHE},
    {"list", cache_list, IN_CACHE | TAKES_JSON},
    {"show", cache_show, IN_CACHE | TAKES_KEY},
    {"verify", cache_verify, IN_CACHE},
    {"prune", cache_prune, IN_CACHE | TAKES_CAP},
    {"clear", cache_clear, IN_CACHE},
    {"build", cache_build, IN_CACHE | BUILDS},
};

int complain(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("jitprim: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    return EXIT_FAILURE;
}

static int point_to_help(void) {
    fputs("Try 'jitprim --help'.\n", stderr);
    return EXIT_USAGE;
}

#define MISUSE(...) (complain(__VA_ARGS__), point_to_help())

static const Command *find_command(const char *name, bool in_cache) {
    for (size_t k = 0; k < JPI_LENGTH(commands); k++)
        if (strcmp(commands[k].name, name) == 0 && !(commands[k].traits & IN_CACHE) == !in_cache)
            return &commands[k];
    return NULL;
}

static int run_command(const Command *command, Request request, const char *cap) {
    if (cap && jpi_settings_parse_bytes(cap, "--max-bytes", &request.max_bytes) != JP_OK)
        return MISUSE("%s", jp_last_error());
    if (!cap && (command->traits & TAKES_CAP) &&
        jpi_settings_max_bytes(0, &request.max_bytes) != JP_OK)
        return complain("%s", jp_last_error());

    char *dir = NULL, *home = NULL;
    int status;
    if (jpi_settings_dir(request.dir, &dir, &home) != JP_OK) {
        status = complain("%s", jp_last_error());
    } else if (!*dir && (command->traits & IN_CACHE)) {
        status = complain("there is no cache: HOME is not set; give --dir or JITPRIM_CACHE_DIR");
    } else {
        request.dir_is_given = request.dir != NULL;
        request.dir = dir;
        status = command->run(&request);
    }
    free(dir);
    free(home);
    return status;
}

/* `words` ends with NULL. */
static int run_words(char **words, Request request, const char *cap) {
    bool in_cache = *words && strcmp(*words, "cache") == 0;
    words += in_cache;
    if (!*words)
        return MISUSE(in_cache
                          ? "cache needs one of path, list, show, verify, prune, clear and build"
                          : "no command given");
    const Command *command = find_command(*words, in_cache);
    if (!command)
        return MISUSE("unknown command '%s%s'", in_cache ? "cache " : "", *words);
    words++;
    if (command->traits & TAKES_KEY) {
        request.operand = *words++;
        if (!request.operand || !*request.operand)
            return MISUSE("%s needs a key, as 'jitprim cache list' prints them", command->name);
    }
    if (command->traits & BUILDS) {
        request.operand = *words++;
        if (!request.operand || !request.targets || !request.dir)
            return MISUSE("build needs a record's file, --target and --dir");
        if (!request.max_items)
            request.max_items = INT64_C(1) << 32;
    } else if (request.targets || request.max_items) {
        return MISUSE("%s does not take --%s", command->name,
                      request.targets ? "target" : "max-items");
    }
    if (*words)
        return MISUSE("unexpected argument '%s'", *words);
    if (request.json && !(command->traits & TAKES_JSON))
        return MISUSE("%s does not take --json", command->name);
    if (cap && !(command->traits & TAKES_CAP))
        return MISUSE("%s does not take --max-bytes", command->name);
    if (request.dir && !*request.dir) /* an unset shell variable must not mean the default cache */
        return MISUSE("--dir is empty");
    return run_command(command, request, cap);
}

static bool read_count(const char *text, int64_t *count) {
    char *end;
    double number = strtod(text, &end);
    if (*end == '^')
        number = pow(number, strtod(end + 1, &end));
    if (end[strspn(end, " \t\r\n")] || !(number >= 1 && number <= 0x1p62) ||
        number != floor(number))
        return false;
    *count = (int64_t)number;
    return true;
}

static int run(int argc, char **argv) {
    static const struct option options[] = {{"dir", required_argument, NULL, 'd'},
                                            {"max-bytes", required_argument, NULL, 'm'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {"target", required_argument, NULL, 't'},
                                            {"max-items", required_argument, NULL, 'n'},
                                            {0}};
    Request request = {0};
    const char *cap = NULL;
    int target_options = 0;
    for (int option; (option = getopt_long(argc, argv, "hV", options, NULL)) != -1;) {
        switch (option) {
        case 'd':
            request.dir = optarg;
            break;
        case 'm':
            cap = optarg;
            break;
        case 't':
            if (target_options++)
                return MISUSE("give --target once, with commas between the targets");
            request.targets = optarg;
            break;
        case 'n':
            if (!read_count(optarg, &request.max_items))
                return MISUSE("--max-items is \"%s\"; give a count such as 1000000, 1e9 or 2^32",
                              optarg);
            break;
        case 'j':
            request.json = true;
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_SUCCESS;
        case 'V':
            printf("jitprim %s\n", jp_version());
            return EXIT_SUCCESS;
        default:
            return point_to_help();
        }
    }
    return run_words(argv + optind, request, cap);
}

int run_jitprim(int argc, char **argv) {
    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write the output: %s", strerror(errno));
    return status;
}
