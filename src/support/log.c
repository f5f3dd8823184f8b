#include "support/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { TERMINAL_LINES_A_SECOND = 4, SECONDS_BETWEEN_LOG_LINES = 30 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_is_shown; /* guarded by that */

static LogLevel chosen_level = LOG_PROGRESS;

static _Thread_local const char *thread_label;

void log_set_label(const char *label) {
    thread_label = label;
}

void log_set_level(LogLevel level) {
    chosen_level = level;
}

static bool log_is_terminal(void) {
    return isatty(STDERR_FILENO);
}

/* File names and arguments are quoted in messages, and must neither break the line nor drive the terminal. */
static void hide_control_characters(char *text) {
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            *text = '?';
}

static void write_line(LogLevel level, bool temporary, const char *format, va_list arguments) {
    if (level < chosen_level)
        return;
    const char *label = level == LOG_ERRORS ? "error: " : level == LOG_WARNINGS ? "warning: " : "";
    char line[2048];
    size_t used = thread_label ? (size_t)snprintf(line, sizeof line, "%.200s: ", thread_label) : 0;
    (void)vsnprintf(line + used, sizeof line - used, format, arguments);
    hide_control_characters(line);
    pthread_mutex_lock(&lock);
    (void)fprintf(stderr, "%saligner: %s%s%s", progress_is_shown ? "\r\x1b[K" : "", label, line, temporary ? "" : "\n");
    progress_is_shown = temporary;
    pthread_mutex_unlock(&lock);
}

void log_profile(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_PROFILE, false, format, arguments);
    va_end(arguments);
}

void log_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_PROGRESS, false, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_WARNINGS, false, format, arguments);
    va_end(arguments);
}

void log_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_ERRORS, false, format, arguments);
    va_end(arguments);
}

void log_progress(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_PROGRESS, log_is_terminal(), format, arguments);
    va_end(arguments);
}

bool log_progress_is_due(double *last) {
    double now = clock_seconds(), waited = now - *last;
    if (waited < 1.0 / TERMINAL_LINES_A_SECOND || (waited < SECONDS_BETWEEN_LOG_LINES && !log_is_terminal()))
        return false;
    *last = now;
    return true;
}

double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_seconds(void) {
    return seconds_on(CLOCK_MONOTONIC);
}
