#include "cli.h"

int main(int argc, char **argv) {
    return run_jitprim(argc, argv);
}
