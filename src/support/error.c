#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
