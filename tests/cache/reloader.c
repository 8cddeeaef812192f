/* Loads the library that its argument names, makes a call and unloads it, 20 times over. It is not
 * linked with the library, and prints nothing unless it fails. */
#include <dlfcn.h>
#include <jitprim/jitprim.h>
#include <stdio.h>
#include <stdlib.h>

#define CALL(name, ...) ((__typeof__(&name))dlsym(library, #name))(__VA_ARGS__)

static jp_status use(void *library, int destroy) {
    jp_context *context;
    jp_status status = CALL(jp_context_create, NULL, &context);
    if (status != JP_OK)
        return status;
    const jp_type *type = CALL(jp_builtin_type, "i32");
    status = CALL(jp_prepare, context,
                  JP_ARGS(reduce, .in = JP_ARRAY(type, NULL), .out = JP_ARRAY(type, NULL), .n = 3,
                          .op = JP_CODE("a + b")),
                  NULL);
    if (destroy)
        CALL(jp_context_destroy, context);
    return status;
}

int main(int argc, char **argv) {
    for (int round = 0; round < 20; round++) {
        void *library = dlopen(argv[argc - 1], RTLD_NOW);
        if (!library || use(library, round % 10) != JP_OK) {
            puts(library ? CALL(jp_last_error, ) : dlerror());
            return EXIT_FAILURE;
        }
        dlclose(library);
    }
    return EXIT_SUCCESS;
}
