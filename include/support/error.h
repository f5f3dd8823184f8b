/* Errors travel up as values: a function that fails fills an Error and returns false or NULL. Only main exits. */
#pragma once
#include <stdbool.h>

#define MUST_CHECK __attribute__((warn_unused_result))

typedef struct {
    char message[1024]; /* one line for the user: the file, the record and the remedy */
} Error;

#ifdef __cplusplus
extern "C" {
#endif

void error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#ifdef __cplusplus
}
#endif

/* Fills `error` and is false, so that a caller can `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
