#include "paths.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "index/file.h"
#include "support/buffer.h"

const char *index_suffix(bool bisulfite) {
    return bisulfite ? BISULFITE_INDEX_SUFFIX : INDEX_SUFFIX;
}

const char *index_kind_option(bool bisulfite) {
    return bisulfite ? "--bisulfite " : "";
}

size_t stem_length(const char *index_path) {
    const char *dot = strrchr(index_path, '.');
    bool has_suffix = dot && dot > index_path && (!strcmp(dot, INDEX_SUFFIX) || !strcmp(dot, BISULFITE_INDEX_SUFFIX));
    return has_suffix ? (size_t)(dot - index_path) : strlen(index_path);
}

bool starts_as_index(const char *path) {
    struct stat status;
    char magic[sizeof INDEX_MAGIC] = {0};
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    bool matches = fread(magic, strlen(INDEX_MAGIC), 1, file) == 1 && strcmp(magic, INDEX_MAGIC) == 0;
    (void)fclose(file);
    return matches;
}

bool is_index_file(const char *path) {
    return path[stem_length(path)] != '\0' || starts_as_index(path);
}

char *path_with_suffix(const char *path, size_t length, const char *suffix, Error *error) {
    char *joined = allocate_zeroed(length + strlen(suffix) + 1, 1, error);
    if (joined)
        memcpy(mempcpy(joined, path, length), suffix, strlen(suffix) + 1);
    return joined;
}

ShellWord shell_word(const char *path, size_t length) {
    bool plain = true;
    for (size_t i = 0; i < length; i++)
        plain = plain && (isalnum((unsigned char)path[i]) || strchr("/._-+,:@", path[i]));
    ShellWord word = {{0}};
    char *end = stpcpy(word.text, plain ? "" : "'");
    for (size_t i = 0; i < length && end + 6 < word.text + sizeof word.text; i++) {
        if (path[i] == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = path[i];
    }
    *end = plain ? '\0' : '\'';
    return word;
}

/* The Broad Institute's GRCh38 comes with the second. */
const char *const ALT_SUFFIXES[ALT_SUFFIX_COUNT] = {".alt", ".64.alt"};
