/* Times jitprim beside CUB. This process only minds the workers, and never touches the GPU. */
#include "plan.h"

#include <err.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int run_worker(bench_plan *plan) {
    const pid_t worker = fork();
    if (worker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        worker_run(plan);
        _exit(0);
    }
    int status;
    if (worker < 0 || waitpid(worker, &status, 0) < 0)
        err(1, "cannot run a worker process");
    return status;
}

/* Fails the rows that the worker died of. False if another worker would fare no better. */
static bool blame(bench_plan *plan, int status) {
    bench_row *row = &plan->rows[plan->next];
    if (plan->stage == COMPILING) {
        plan->compile_serially = true;
        return true;
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        snprintf(row->error, sizeof row->error, "no end after %d s", plan->options.timeout);
    else if (WIFSIGNALED(status))
        snprintf(row->error, sizeof row->error, "%s", strsignal(WTERMSIG(status)));
    else if (!row->error[0])
        snprintf(row->error, sizeof row->error, "exit status %d", WEXITSTATUS(status));
    if (plan->stage == STARTING) {
        warnx("cannot use the GPU: %s", row->error);
        return false;
    }
    const int end = plan->stage == SETTING_UP ? plan_group_end(plan, plan->next) : plan->next + 1;
    while (plan->next < end) {
        memmove(plan->rows[plan->next].error, row->error, sizeof row->error);
        plan_finish_row(plan);
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int main(int argc, char **argv) {
    static bench_options options;
    options_parse(&options, argc, argv);
    bench_plan *plan = plan_create(&options);
    if (options.list) {
        report_cases(plan);
        return 0;
    }

    const char *temporary = getenv("TMPDIR");
    snprintf(plan->first_call_cache, sizeof plan->first_call_cache, "%s/jitprim-bench-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(plan->first_call_cache))
        err(1, "%s", plan->first_call_cache);
    while (plan->next < plan->row_count) {
        const int status = run_worker(plan);
        if (status != 0 && plan->next < plan->row_count && !blame(plan, status))
            break;
    }
    nftw(plan->first_call_cache, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    if (plan->next == 0)
        return 1;

    report_table(plan);
    results_save(plan);
    for (int r = 0; r < plan->row_count; r++)
        if (plan->rows[r].error[0])
            return 1;
    return 0;
}
