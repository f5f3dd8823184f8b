/* The log: whole lines on stderr, safe from any thread. */
#pragma once
#include <stdbool.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { LOG_PROFILE, LOG_PROGRESS, LOG_WARNINGS, LOG_ERRORS } LogLevel;

/* Lines of this level and above are shown. It starts as LOG_PROGRESS. Call it before any thread starts. */
void log_set_level(LogLevel level);

/* Puts a sample's name before the calling thread's lines, or none for NULL. Borrows it. */
void log_set_label(const char *label);

/* Where the time went. */
void log_profile(const char *format, ...) __attribute__((format(printf, 1, 2)));

void log_info(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For main, and for a sample whose failure ends no other's run: everything else hands its error up. */
void log_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* On a terminal, the next line of any kind replaces this one. Elsewhere it is an ordinary line. */
void log_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether it is time for another progress line since `*last`, on clock_seconds. If so, sets `*last` to now. */
bool log_progress_is_due(double *last);

/* Seconds on a monotonic clock, for the log's timings. */
double clock_seconds(void);
double seconds_on(clockid_t clock);

/* The ending of a counted noun. */
static inline const char *plural(long long count) {
    return count == 1 ? "" : "s";
}

#ifdef __cplusplus
}
#endif
