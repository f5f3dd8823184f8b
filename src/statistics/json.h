/* Prints indented JSON. A key is NULL inside a list, and for the outermost value. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Zeroed apart from the file, it is ready. */
typedef struct {
    FILE *file;
    int depth;
    bool needs_comma;
    bool is_yaml; /* YAML's flow style, which is JSON whose keys may be numbers */
} Json;

/* `bracket` is { or [, and then } or ]. */
void json_open(Json *json, const char *key, char bracket);
void json_close(Json *json, char bracket);

/* NULL is null. Bytes that aren't UTF-8 become U+FFFD. */
void json_text(Json *json, const char *key, const char *text);
void json_count(Json *json, const char *key, uint64_t count);
void json_flag(Json *json, const char *key, bool flag);

/* NaN is null. */
void json_real(Json *json, const char *key, double real);

/* The key is `x`: text in JSON, and a number in YAML. */
void json_count_at(Json *json, size_t x, uint64_t count);
void json_real_at(Json *json, size_t x, double real);

/* A list on one line. */
void json_counts(Json *json, const char *key, const uint64_t *counts, size_t size);
void json_reals(Json *json, const char *key, const double *reals, size_t size);
