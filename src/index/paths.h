/* The names of the files around an index. */
#pragma once
#include <stddef.h>

#include "error.h"

/* The length of an index's path without INDEX_SUFFIX, which is then its FASTA's path; else of the whole path. */
size_t stem_length(const char *index_path);

/* The first `length` bytes of `path`, then `suffix`. The caller frees the result. */
MUST_CHECK char *path_with_suffix(const char *path, size_t length, const char *suffix, Error *error);

/* A path as one word of a shell command, for the commands that messages give. A very long one is cut. */
typedef struct {
    char text[400];
} ShellWord;

ShellWord shell_word(const char *path, size_t length);
