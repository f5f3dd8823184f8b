/* The names of the files around an index. */
#pragma once
#include <stddef.h>

#include "index/index.h"

const char *index_suffix(bool bisulfite);

/* For the commands that messages give: "--bisulfite " or nothing. */
const char *index_kind_option(bool bisulfite);

/* By its name's ending or, failing that, its first bytes. */
bool is_index_file(const char *path);

/* By its content alone. */
bool starts_as_index(const char *path);

/* The first `length` bytes of `path`, then `suffix`. The caller frees the result. */
MUST_CHECK char *path_with_suffix(const char *path, size_t length, const char *suffix, Error *error);

/* A path as one word of a shell command, for the commands that messages give. A very long one is cut. */
typedef struct {
    char text[400];
} ShellWord;

ShellWord shell_word(const char *path, size_t length);
