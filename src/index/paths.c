#include "paths.h"

#include <ctype.h>
#include <string.h>

#include "buffer.h"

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
