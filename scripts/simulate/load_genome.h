/* A plain FASTA file's bases, in capitals and end to end. Every core reads a piece of the file. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common.h"
#include "support/buffer.h"
#include "support/parallel.h"

enum { FASTA_PIECES = 256 };

/* Lasts until the program ends. */
typedef struct {
    char *bases;
    int64_t *starts; /* each contig's, then the genome's end */
    char **names;
    int64_t contigs;
} Genome;

typedef struct {
    int64_t bases, contigs;
} FastaCounts;

typedef struct {
    const char *text;
    size_t size;
    FastaCounts before[FASTA_PIECES + 1];
    Genome *genome; /* NULL while counting */
} FastaReader;

static inline const char *next_line(const char *at, const char *end) {
    const char *newline = memchr(at, '\n', end - at);
    return newline ? newline + 1 : end;
}

static inline const char *piece_start(const FastaReader *reader, size_t piece) {
    const char *at = reader->text + reader->size * piece / FASTA_PIECES;
    return piece ? next_line(at, reader->text + reader->size) : at;
}

static inline bool start_contig(Genome *genome, FastaCounts seen, const char *name, const char *line_end) {
    const char *end = name;
    while (end < line_end && *end > ' ')
        end++;
    genome->starts[seen.contigs] = seen.bases;
    return (genome->names[seen.contigs] = strndup(name, end - name)) != NULL;
}

static inline bool read_piece(void *context, size_t piece, int thread, Error *error) {
    (void)thread;
    FastaReader *reader = context;
    Genome *genome = reader->genome;
    FastaCounts seen = genome ? reader->before[piece] : (FastaCounts){0};
    const char *end = piece_start(reader, piece + 1);
    for (const char *line = piece_start(reader, piece), *next = NULL; line < end; line = next) {
        next = next_line(line, end);
        if (*line == '>') {
            if (genome && !start_contig(genome, seen, line + 1, next))
                return FAIL(error, "out of memory");
            seen.contigs++;
            continue;
        }
        int64_t length = next - line;
        while (length > 0 && line[length - 1] <= ' ')
            length--;
        char *out = genome ? genome->bases + seen.bases : NULL;
        for (int64_t i = 0; out && i < length; i++)
            out[i] = (char)(line[i] & ~('a' ^ 'A'));
        seen.bases += length;
    }
    if (!genome)
        reader->before[piece + 1] = seen;
    return true;
}

static inline bool parse_fasta(FastaReader *reader, Genome *genome, Error *error) {
    if (!parallel_for(usable_cores(), FASTA_PIECES, read_piece, reader, error))
        return false;
    for (int piece = 0; piece < FASTA_PIECES; piece++) {
        reader->before[piece + 1].bases += reader->before[piece].bases;
        reader->before[piece + 1].contigs += reader->before[piece].contigs;
    }
    FastaCounts total = reader->before[FASTA_PIECES];
    *genome = (Genome){malloc(total.bases + 1), calloc(total.contigs + 1, sizeof(int64_t)),
                       (char **)calloc(total.contigs + 1, sizeof(char *)), total.contigs};
    if (!genome->bases || !genome->starts || !genome->names)
        return FAIL(error, "out of memory");
    genome->starts[total.contigs] = total.bases;
    reader->genome = genome;
    return parallel_for(usable_cores(), FASTA_PIECES, read_piece, reader, error);
}

static inline bool load_genome(const char *path, Genome *genome, Error *error) {
    int file = open(path, O_RDONLY);
    if (file < 0)
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    struct stat status;
    char *text = fstat(file, &status) ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (text == MAP_FAILED)
        return FAIL(error, "cannot read %s: it is empty, or not a regular file", path);
    FastaReader reader = {.text = text, .size = status.st_size};
    bool ok = (text[0] == '>' || FAIL(error, "%s is not plain FASTA: unpack it if it is compressed", path)) &&
              parse_fasta(&reader, genome, error);
    munmap(text, status.st_size);
    return ok;
}
