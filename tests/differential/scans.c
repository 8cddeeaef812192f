/* jp_scan: whole, by segment and by key. */
#include "families.h"
#include "fold.h"
#include "predicates.h"
#include "scale.h"
#include "segments.h"

static void check_scan(const char *forms, const Type *key) {
    bool exclusive = choose_one_in("exclusive", 2), reverse = choose_one_in("reverse", 3);
    Fold fold = choose_fold(exclusive);
    size_t bytes = footprint(fold.in) + footprint(fold.out) + footprint(key);
    Count n = count_up_to("n_device", draw_size("n", bytes));
    Segments segments = draw_segments(forms, n, 2 * footprint(fold.out));
    Runs runs = key ? draw_runs(key, n.bound) : (Runs){0};
    Array in = input("in", fold.in, n.bound);
    fill_operands(&fold, &in);
    Array out = output_over("out", fold.out, &in);
    Array inits = draw_inits(&fold, &segments);
    const Type *total_type = key ? NULL : maybe("total", fold.out, 2);
    Array total = inits.type ? output_over("total", total_type, &inits)
                             : output("total", total_type, segments.bound);
    RUN(scan, .in = in.view, .out = out.view, .n = n.bound, .n_device = n.device,
        .segments = segments.given, .keys = runs.keys.view, .equal = runs.equal, .op = fold.op,
        .init = inits.type ? (jp_view){0} : fold.init, .inits = inits.view, .total = total.view,
        .exclusive = exclusive, .reverse = reverse);
    for (int64_t s = 0; s < segments.live; s++) {
        int64_t length = segments.spans[s].length;
        take_init(&fold, &inits, s);
        Partial partial;
        restart(&fold, &partial);
        for (int64_t t = 0; t < length; t++) {
            int64_t i = position_in(&segments, s, reverse ? length - 1 - t : t);
            if (key && t > 0 && starts_run(&runs, i + reverse))
                restart(&fold, &partial);
            if (exclusive)
                put_partial(&fold, &partial, &out, i);
            fold_in(&fold, &partial, in.type, at(&in, i));
            if (!exclusive)
                put_partial(&fold, &partial, &out, i);
        }
        put_partial(&fold, &partial, &total, s);
    }
    compare_by_value(&out);
    compare_by_value(&total);
}

void scan_case(void) {
    check_scan(UNSEGMENTED, NULL);
}

void segmented_scan_case(void) {
    check_scan(SEGMENTED, NULL);
}

void scan_by_key_case(void) {
    check_scan(UNSEGMENTED, choose_type("key", KEY_TYPES));
}
