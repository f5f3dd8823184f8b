/* The log: whole lines on stderr, safe from any thread. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

void log_info(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Seconds on a monotonic clock, for the log's timings. */
double clock_seconds(void);

#ifdef __cplusplus
}
#endif
