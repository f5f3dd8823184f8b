#include "log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static void write_line(const char *label, const char *format, va_list arguments) {
    char line[2048];
    (void)vsnprintf(line, sizeof line, format, arguments);
    (void)fprintf(stderr, "aligner: %s%s\n", label, line);
}

void log_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("warning: ", format, arguments);
    va_end(arguments);
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
