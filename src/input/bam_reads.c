#include "bam_reads.h"

#include <inttypes.h>

#include "batch/mates.h"
#include "support/log.h"
#include "support/starts_with.h"

/* Reads of several read groups may share a name, and grouping by name then puts them between the mates. */
enum { MAX_READS_BETWEEN_MATES = 1000 };

static bool is_grouped_by_name(const char *header) {
    size_t length = starts_with(header, "@HD\t") ? strcspn(header, "\n") : 0;
    return !memmem(header, length, "\tSO:coordinate", strlen("\tSO:coordinate")) &&
           (memmem(header, length, "\tSO:queryname", strlen("\tSO:queryname")) ||
            memmem(header, length, "\tGO:query", strlen("\tGO:query")));
}

static bool wants_pairs(const BamReads *file) {
    return file->options->interleaved || file->options->mixed;
}

bool bam_reads_start(BamReads *file, const ReaderOptions *options, Stream *stream, Error *error) {
    file->options = options;
    if (!bam_stream_start(&file->bam, stream, error))
        return false;
    const char *header = file->bam.header.data;
    file->is_aligned = file->bam.contig_count > 0;
    file->is_collated = file->is_aligned && wants_pairs(file) && options->collator && !is_grouped_by_name(header);
    file->ahead = file->is_collated ? &file->rest_of_part : &file->bam.view;
    for (const char *line = header, *next; *line; line = next) {
        next = strchr(line, '\n') + 1;
        if ((starts_with(line, "@RG\t") || starts_with(line, "@CO\t")) &&
            !buffer_append(&file->header_lines, line, (size_t)(next - line), error))
            return false;
    }
    return buffer_append(&file->header_lines, "", 1, error);
}

bool fail_at_bam_read(const BamReads *file, const char *record, uint64_t number, Error *error) {
    Error problem = *error;
    if (number == 0)
        return FAIL(error, "%s: read %s: %s", file->bam.name, record_name(record), problem.message);
    return FAIL(error, "%s: record %" PRIu64 " (%s): %s", file->bam.name, number, record_name(record), problem.message);
}

/* A collation's part holds all records of a name, so none is sought beyond it. */
static bool bring_more_ahead(BamReads *file, Error *error) {
    if (!file->is_collated)
        return bam_stream_widen(&file->bam, error);
    if (file->ahead->size > 0)
        return true;
    file->part.size = 0;
    bool done = collated_reads_take(&file->collated, &file->part, error);
    *file->ahead = (BamRecords){file->part.data, file->part.size};
    return done;
}

/* The record that lies `offset` bytes past the passed ones, or NULL where there are no more. Earlier pointers lapse. */
static inline bool look_ahead(BamReads *file, size_t offset, char **record, Error *error) {
    if (offset == file->ahead->size && !bring_more_ahead(file, error))
        return false;
    *record = offset < file->ahead->size ? file->ahead->next + offset : NULL;
    return true;
}

/* A record among those ahead. */
typedef struct {
    size_t offset;
    uint64_t records_between; /* it and the passed ones */
} Ahead;

/* Seeks the next record's mate among those of its name that follow. The offset is 0 when there is none. */
static bool find_mate(BamReads *file, Ahead *mate, Error *error) {
    char *other = file->ahead->next;
    int wanted = 3 - record_mate_number(other);
    for (int between = 0; wanted > 0 && between <= MAX_READS_BETWEEN_MATES; between += record_is_primary(other)) {
        *mate = (Ahead){mate->offset + record_size(other), mate->records_between + 1};
        if (!look_ahead(file, mate->offset, &other, error))
            return false;
        const char *record = file->ahead->next;
        if (!other || strcmp(record_name(record), record_name(other)) != 0)
            break;
        if (record_is_primary(other) && record_mate_number(other) == wanted &&
            (!file->is_aligned || have_one_template(record, other)))
            return true;
    }
    mate->offset = 0;
    return true;
}

static bool lacks_bases(const char *record) {
    BamCore core = record_core(record);
    return core.cigar_length > 0 && (core.length == 0 || bam_cigar_op(record_operation(record, 0)) == BAM_CHARD_CLIP ||
                                     bam_cigar_op(record_operation(record, core.cigar_length - 1)) == BAM_CHARD_CLIP);
}

static uint64_t number_of(const BamReads *file, Ahead place) {
    return file->is_collated ? 0 : file->records_passed + place.records_between + 1;
}

static bool hold_block(CutBamReads *cut, Block *block, Error *error) {
    if (cut->blocks.size > 0 && ((Block **)(cut->blocks.data + cut->blocks.size))[-1] == block)
        return true;
    if (!buffer_append(&cut->blocks, (const void *)&block, sizeof(Block *), error))
        return false;
    block_retain(block);
    return true;
}

void cut_bam_reads_empty(CutBamReads *cut) {
    for (size_t i = 0; i < cut->blocks.size / sizeof(Block *); i++)
        block_release(((Block **)cut->blocks.data)[i]);
    cut->reads.size = cut->blocks.size = cut->copies.size = cut->record_bytes = 0;
}

/* `cut` has room for the read. */
static inline bool take_read(BamReads *file, Ahead place, int to_mate, CutBamReads *cut, Error *error) {
    const char *record = file->ahead->next + place.offset;
    if (file->is_aligned ? !buffer_append(&cut->copies, record, record_size(record), error)
                         : !hold_block(cut, file->bam.block, error))
        return false;
    *(BamRead *)(cut->reads.data + cut->reads.size) =
        (BamRead){file->is_aligned ? NULL : record, number_of(file, place), to_mate};
    cut->reads.size += sizeof(BamRead);
    cut->record_bytes += record_size(record);
    file->shortened += lacks_bases(record);
    file->reads_taken++;
    return true;
}

static void pass_record(BamReads *file) {
    size_t size = record_size(file->ahead->next);
    *file->ahead = (BamRecords){file->ahead->next + size, file->ahead->size - size};
    file->records_passed++;
}

/* A mate that isn't the very next record is flagged as secondary where it lies, so that it is passed over later. */
static void pass_mate(BamReads *file, Ahead mate) {
    char *record = file->ahead->next + mate.offset;
    if (mate.records_between == 1)
        pass_record(file);
    else
        memcpy(record + offsetof(BamCore, flags), &(uint16_t){record_core(record).flags | BAM_FSECONDARY},
               sizeof(uint16_t));
}

/* Filtering leaves such reads in aligned files, whereas in a sequencer's file they show a fault. */
static bool allow_lone_read(BamReads *file, Error *error) {
    const char *record = file->ahead->next;
    bool is_paired = record_mate_number(record) != 0;
    if (file->is_aligned || (!is_paired && (!file->options->interleaved || file->options->allows_single_reads))) {
        file->orphans += is_paired;
        file->unpaired += !is_paired && file->options->interleaved;
        return true;
    }
    error_set(error, is_paired ? "it is paired, and its mate doesn't follow; check that the file is whole, and group "
                                 "it by name with `samtools collate`"
                               : "it is not paired; use `aligner single`, or `aligner mem` for a mix");
    return fail_at_bam_read(file, record, number_of(file, (Ahead){0}), error);
}

static bool take_fragment(BamReads *file, CutBamReads *cut, Error *error) {
    Ahead own = {0}, mate = {0};
    int mate_number = record_mate_number(file->ahead->next);
    if (!wants_pairs(file)) {
        file->orphans += file->is_aligned && mate_number != 0;
        return take_read(file, own, 0, cut, error);
    }
    if (mate_number != 0 && !find_mate(file, &mate, error))
        return false;
    if (mate.offset == 0)
        return allow_lone_read(file, error) && take_read(file, own, 0, cut, error);
    if (!take_read(file, mate_number == 1 ? own : mate, 1, cut, error) ||
        !take_read(file, mate_number == 1 ? mate : own, -1, cut, error))
        return false;
    pass_mate(file, mate);
    return true;
}

static void warn(const BamReads *file, uint64_t count, const char *which, const char *outcome) {
    if (count > 0)
        log_warning("%s has %" PRIu64 " read%s %s; %s", file->bam.name, count, plural((long long)count), which,
                    outcome);
}

static void end_file(BamReads *file) {
    file->ended = true;
    buffer_free(&file->part);
    if (wants_pairs(file))
        warn(file, file->orphans, "whose mate is missing", "each is aligned as a single read");
    else
        warn(file, file->orphans, "flagged as paired", "use `aligner pair` to keep the mates together");
    warn(file, file->unpaired, "not flagged as paired", "each is aligned as a single read");
    warn(file, file->shortened, "whose primary record is hard-clipped or has no SEQ", "those bases are lost");
}

bool bam_reads_cut(BamReads *file, CutBamReads *cut, const ReaderStop *stop, uint32_t wanted, uint32_t *count,
                   Error *error) {
    const ReaderOptions *options = file->options;
    if (file->is_collated && !file->collated.collator &&
        !collated_reads_start(&file->collated, &file->bam, options->collator, options->collation, error))
        return false;
    while (*count < wanted && !file->ended) {
        char *record = NULL;
        if (!look_ahead(file, 0, &record, error))
            return false;
        if (!record) {
            end_file(file);
            break;
        }
        if (stop->groups && record_is_primary(record) && !stop->is_group_known[group_of(stop->groups, record)]) {
            file->is_at_new_group = true;
            break;
        }
        if (record_is_primary(record) && ((cut->reads.size + 2 * sizeof(BamRead) > cut->reads.capacity &&
                                           !buffer_reserve(&cut->reads, 2 * sizeof(BamRead), error)) ||
                                          !take_fragment(file, cut, error)))
            return false;
        pass_record(file);
        *count = (uint32_t)(cut->reads.size / sizeof(BamRead));
    }
    return true;
}

double bam_reads_progress(const BamReads *file) {
    if (file->is_collated && !file->ended)
        return file->bam.count ? (double)file->reads_taken / (double)file->bam.count : 0;
    return file->is_collated ? 1 : stream_progress(file->bam.stream);
}

void bam_reads_free(BamReads *file) {
    bam_stream_free(&file->bam);
    buffer_free(&file->header_lines);
    collated_reads_free(&file->collated);
    buffer_free(&file->part);
}
