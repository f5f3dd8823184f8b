#include "layout.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool ends_with(const char *path, const char *ending) {
    return path && strlen(path) >= strlen(ending) && strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

OutputFormat output_format_of(const char *path) {
    return ends_with(path, ".bam") ? FORMAT_BAM : ends_with(path, ".cram") ? FORMAT_CRAM : FORMAT_SAM;
}

bool is_named_as_gzip(const char *path) {
    return ends_with(path, ".gz");
}

bool is_named_as_another_kind(const char *path, int file) {
    if (file == FILE_TRANSCRIPTOME && fnmatch("*.@(sam|cram)?(.gz)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return true;
    bool takes_reads = file >= FILE_UNALIGNED && file < OUTPUT_FILES;
    return fnmatch(takes_reads ? "*.@(sam|bam|cram)?(.gz)" : "*.@(fq|fastq|fa|fasta|fna)?(.gz)", path,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* The last % of the file's own name, or NULL. */
static const char *mate_mark(const OutputOptions *options) {
    const char *mark = options->paired && options->unaligned_path ? strrchr(options->unaligned_path, '%') : NULL;
    return mark && !strchr(mark, '/') ? mark : NULL;
}

bool file_is_wanted(const OutputOptions *options, int file) {
    if (file == FILE_TRANSCRIPTOME)
        return options->transcriptome_path != NULL;
    return file == FILE_ALIGNMENTS || (file == FILE_UNALIGNED ? options->unaligned_path : mate_mark(options)) != NULL;
}

bool file_is_bgzf(const OutputOptions *options, int file) {
    if (file != FILE_ALIGNMENTS)
        return file == FILE_TRANSCRIPTOME || is_named_as_gzip(options->unaligned_path);
    return options->format == FORMAT_BAM || (options->format == FORMAT_SAM && is_named_as_gzip(options->path));
}

char *file_path(const OutputOptions *options, int file, Error *error) {
    const char *pattern = file >= FILE_UNALIGNED       ? options->unaligned_path
                          : file == FILE_TRANSCRIPTOME ? options->transcriptome_path
                          : options->path              ? options->path
                                                       : "-";
    size_t size = strlen(pattern) + 1;
    char *path = allocate_zeroed(size, 1, error);
    if (!path)
        return NULL;
    memcpy(path, pattern, size);
    if (file >= FILE_UNALIGNED && mate_mark(options))
        path[mate_mark(options) - pattern] = file == FILE_UNALIGNED ? '1' : '2';
    return path;
}

const char *temporary_folder(const OutputOptions *options) {
    const char *folder = options->temporary_folder ? options->temporary_folder : getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

int length_of_stem(const char *path) {
    static const char *const ENDINGS[] = {".json", ".bam", ".cram", ".sam", ".sam.gz", ".txt"};
    size_t length = strlen(path);
    for (size_t i = 0; i < sizeof ENDINGS / sizeof *ENDINGS; i++)
        if (ends_with(path, ENDINGS[i]))
            return (int)(length - strlen(ENDINGS[i]));
    return (int)length;
}

void name_sample(const char *path, char name[NAME_MAX + 1]) {
    const char *own = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    (void)snprintf(name, NAME_MAX + 1, "%.*s", length_of_stem(own), own);
}
