#include "alt_blocks.h"

#include <errno.h>
#include <htslib/sam.h>
#include <stdlib.h>
#include <string.h>

#include "index/haplotypes.h"
#include "support/sorted_names.h"
#include "support/stream.h"

enum { FIELD_NAME, FIELD_FLAG, FIELD_CONTIG, FIELD_POSITION, FIELD_MAPQ, FIELD_CIGAR, FIELDS };

typedef struct {
    const char *path;
    const Reference *reference;
    SortedNames contigs;
    Buffer *blocks;
    uint32_t line;
    uint32_t *cigar; /* htslib grows it */
    size_t cigar_room;
} AltReader;

static const Contig *contig_named(const AltReader *reader, const char *name) {
    const NumberedName *found = sorted_names_find(&reader->contigs, name);
    return found ? &reader->reference->contigs[found->number] : NULL;
}

static bool refuse_line(const AltReader *reader, const char *problem, Error *error) {
    return FAIL(error, "%.700s, line %u: %s; --lift-alt needs the SAM records that align this reference's ALT contigs",
                reader->path, reader->line, problem);
}

/* A reverse record's CIGAR runs from the ALT contig's end. */
static bool add_blocks(AltReader *reader, const Contig *alt, const Contig *primary, int64_t position, bool reverse,
                       size_t operations, Error *error) {
    int64_t offset = 0;
    for (size_t i = 0; i < operations; i++) {
        int kind = bam_cigar_op(reader->cigar[i]), consumes = kind == BAM_CHARD_CLIP ? 1 : bam_cigar_type(kind);
        int32_t length = (int32_t)bam_cigar_oplen(reader->cigar[i]);
        int64_t start = alt->start + (reverse ? alt->length - offset - length : offset);
        AltBlock block = {.start = start,
                          .shift = (reverse ? -(position + length) : position) - start,
                          .length = length,
                          .contig = (uint32_t)(primary - reader->reference->contigs),
                          .line = reader->line,
                          .reverse = reverse};
        if (consumes == 3 && length > 0 && !buffer_append(reader->blocks, &block, sizeof block, error))
            return false;
        offset += consumes & 1 ? length : 0;
        position += consumes & 2 ? length : 0;
    }
    return (offset == alt->length && position <= primary->start + primary->length) ||
           refuse_line(reader, "its CIGAR doesn't fit the two contigs' lengths", error);
}

/* As for the list of ALT contigs, one that the reference lacks is passed over. */
static bool take_line(AltReader *reader, char *line, Error *error) {
    const char *fields[FIELDS];
    for (int i = 0; i < FIELDS; i++)
        fields[i] = strtok_r(line, " \t\r\n", &line);
    const Contig *alt = fields[FIELD_NAME] ? contig_named(reader, fields[FIELD_NAME]) : NULL;
    if (!alt || !alt->is_alt || !fields[FIELD_FLAG])
        return true;
    long flag = strtol(fields[FIELD_FLAG], NULL, 10);
    if (flag & (BAM_FUNMAP | BAM_FSECONDARY))
        return true;
    ssize_t operations =
        fields[FIELD_CIGAR] ? sam_parse_cigar(fields[FIELD_CIGAR], NULL, &reader->cigar, &reader->cigar_room) : 0;
    if (operations <= 0)
        return refuse_line(reader, "it has no valid CIGAR", error);
    const Contig *primary = contig_named(reader, fields[FIELD_CONTIG]);
    long position = strtol(fields[FIELD_POSITION], NULL, 10);
    if (!primary || primary->is_alt || position < 1 || position > primary->length)
        return refuse_line(reader, "its RNAME and POS are not on the primary assembly", error);
    return add_blocks(reader, alt, primary, primary->start + position - 1, flag & BAM_FREVERSE, (size_t)operations,
                      error);
}

static int compare_blocks(const void *a, const void *b) {
    const AltBlock *left = a, *right = b;
    return left->start != right->start ? (left->start > right->start) - (left->start < right->start)
                                       : (left->line > right->line) - (left->line < right->line);
}

/* Where two alignments of a contig overlap, the block that starts first keeps the bases. */
static void sort_blocks(Buffer *buffer) {
    AltBlock *blocks = (AltBlock *)buffer->data;
    size_t count = buffer->size / sizeof *blocks, kept = 0;
    qsort(blocks, count, sizeof *blocks, compare_blocks);
    int64_t covered = 0;
    for (size_t i = 0; i < count; i++) {
        AltBlock block = blocks[i];
        int64_t end = block.start + block.length;
        if (end <= covered)
            continue;
        block.start = max_int64(block.start, covered);
        block.length = (int32_t)(end - block.start);
        blocks[kept++] = block;
        covered = end;
    }
    buffer->size = kept * sizeof *blocks;
}

bool read_alt_blocks(FILE *file, const char *path, const Reference *reference, const char *const *names, Buffer *blocks,
                     Error *error) {
    AltReader reader = {.path = path, .reference = reference, .blocks = blocks};
    if (!sorted_names_init(&reader.contigs, names, reference->contig_count, error))
        return false;
    hts_set_log_level(HTS_LOG_OFF);
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (reader.line = 1; ok && getline(&line, &capacity, file) > 0; reader.line++)
        ok = take_line(&reader, line + byte_order_mark_length(line), error);
    free(line);
    free(reader.cigar);
    sorted_names_free(&reader.contigs);
    ok = ok && (feof(file) || FAIL(error, "cannot read %s: %s", path, strerror(errno))) &&
         (blocks->size > 0 ||
          FAIL(error, "%.700s aligns none of the reference's contigs; --lift-alt needs SAM records there", path));
    if (ok)
        sort_blocks(blocks);
    return ok;
}
