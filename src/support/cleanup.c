#include "support/cleanup.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

enum {
    MAX_TRACKED = 512,   /* more than the outputs of all the samples that are under way at once */
    SIGNAL_STATUS = 128, /* shells add the signal's number to this */
};

static _Atomic(const char *) tracked[MAX_TRACKED];
static sigset_t handled;
static atomic_bool ending;
static atomic_int deferring; /* threads */
static _Thread_local sigset_t mask_before;
static _Thread_local bool is_deferring;

static void remove_and_end(int signal_number) {
    ending = true;
    while (deferring > 0)
        sched_yield();
    for (int i = MAX_TRACKED - 1; i >= 0; i--) {
        const char *path = tracked[i];
        if (path && unlink(path) != 0)
            rmdir(path);
    }
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, signal_number);
    (void)signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    (void)raise(signal_number);
    _exit(SIGNAL_STATUS + signal_number); /* a container's first process outlives that */
}

static void handle(int signal_number) {
    struct sigaction action = {.sa_handler = remove_and_end}, before;
    sigfillset(&action.sa_mask);
    /* A signal that the parent ignores, as nohup does, stays ignored, and a profiler keeps its own. */
    if (sigaction(signal_number, NULL, &before) == 0 && before.sa_handler == SIG_DFL &&
        sigaction(signal_number, &action, NULL) == 0)
        sigaddset(&handled, signal_number);
}

void cleanup_on_signals(void) {
    static const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT,   SIGABRT, SIGUSR1, SIGUSR2, SIGALRM,
                                  SIGTERM, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR,  SIGSTKFLT};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        handle(signals[i]);
    for (int signal_number = SIGRTMIN; signal_number <= SIGRTMAX; signal_number++)
        handle(signal_number);
}

static void wait_if_ending(void) {
    while (ending)
        sched_yield();
}

void cleanup_defer(void) {
    pthread_sigmask(SIG_BLOCK, &handled, &mask_before);
    deferring++;
    if (ending) { /* the handler may be past its wait */
        deferring--;
        wait_if_ending();
    }
    is_deferring = true;
}

void cleanup_resume(void) {
    is_deferring = false;
    deferring--;
    wait_if_ending();
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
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
    if (!is_deferring)
        wait_if_ending();
}
