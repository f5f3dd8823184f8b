/* What string.h lacks. */
#pragma once
#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}
