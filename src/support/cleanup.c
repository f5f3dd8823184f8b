#include "cleanup.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

enum { MAX_TRACKED = 32 }; /* more than a run has: its outputs, and CRAM's reference */

static _Atomic(const char *) tracked[MAX_TRACKED];
static atomic_bool ending;

static void remove_and_end(int signal_number) {
    ending = true;
    for (int i = MAX_TRACKED - 1; i >= 0; i--) {
        const char *path = tracked[i];
        if (path && unlink(path) != 0)
            rmdir(path);
    }
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}

void cleanup_on_signals(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = remove_and_end}, before;
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        /* A signal that the parent ignores, as nohup does, stays ignored. */
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
}

static void replace(const char *from, const char *to) {
    for (int i = 0; i < MAX_TRACKED; i++) {
        const char *expected = from;
        if (atomic_compare_exchange_strong(&tracked[i], &expected, to))
            return;
    }
}

void cleanup_track(const char *path) {
    replace(NULL, path);
}

void cleanup_forget(const char *path) {
    replace(path, NULL);
    /* A handler on another thread may be reading the path, which the caller is about to free. */
    while (ending)
        sched_yield();
}
