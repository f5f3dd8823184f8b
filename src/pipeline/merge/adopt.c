#include "adopt.h"

#include <inttypes.h>
#include <stdlib.h>

#include "batch/alignment_tags.h"
#include "batch/tag_walk.h"
#include "recalibration/recalibration.h"

#define DAMAGED "is damaged; mend or remove it"

IdSuffix program_suffix(const Adoption *adoption, const char *id, size_t length) {
    const size_t *number = name_table_find(&adoption->renamed_programs, id, length);
    IdSuffix suffix = {""};
    if (number)
        (void)snprintf(suffix.text, sizeof suffix.text, ".%zu", *number);
    return suffix;
}

static bool move_place(const Adoption *adoption, Place *place) {
    if (place->contig == -1)
        return true;
    if ((uint32_t)place->contig >= adoption->contig_count)
        return false;
    place->contig = adoption->contigs[place->contig].number;
    return true;
}

/* What is wrong with the alignment, or NULL. `core` has the index's contigs. */
static const char *find_fault(const Reference *reference, const char *record, BamCore core) {
    int64_t bases = 0, hard_clipped = 0, span = 0;
    for (int i = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i), kind = bam_cigar_op(operation);
        if (kind > BAM_CDIFF)
            return DAMAGED;
        bases += bam_cigar_type(kind) & 1 ? bam_cigar_oplen(operation) : 0;
        span += bam_cigar_type(kind) & 2 ? bam_cigar_oplen(operation) : 0;
        hard_clipped += kind == BAM_CHARD_CLIP ? bam_cigar_oplen(operation) : 0;
    }
    bool is_mapped = !(core.flags & BAM_FUNMAP);
    if (core.length > MAX_INPUT_READ_LENGTH || (core.cigar_length && core.length && bases != core.length) ||
        (is_mapped && (core.place.contig < 0 || core.cigar_length == 0)))
        return DAMAGED;
    if (is_mapped && bases + hard_clipped > MAX_READ_LENGTH)
        return "is a mapped read of over 1,024 bases; merge long reads with samtools";
    if (core.place.contig < 0)
        return NULL;
    /* bwa aln leaves a CIGAR on a read that it calls unmapped for hanging over the end. */
    int64_t room = (int64_t)reference->contigs[core.place.contig].length - core.place.position;
    return core.place.position < 0 || room <= 0 || span > room + (is_mapped ? 0 : MAX_READ_LENGTH)
               ? "runs past the end of its contig; clip it with Picard's CleanSam"
               : NULL;
}

/* Ambiguous letters are left out, since programs count them differently. */
static int64_t count_mismatches(const Reference *reference, const char *record, BamCore core) {
    const uint8_t *codes = record_qualities(record) - (core.length + 1) / 2;
    int64_t position = reference->contigs[core.place.contig].start + core.place.position, count = 0;
    for (uint32_t i = 0, offset = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, (int)i), length = bam_cigar_oplen(operation);
        int type = bam_cigar_type(bam_cigar_op(operation));
        for (uint32_t j = 0; type == 3 && j < length; j++) {
            int own = seq_nt16_int[bam_seqi(codes, offset + j)], base = base_at(reference->words, position + j);
            count += own != BASE_N && base != BASE_N && own != base;
        }
        offset += type & 1 ? length : 0;
        position += type & 2 ? length : 0;
    }
    return count;
}

static const char *find_other_bases(const Reference *reference, const char *record, BamCore core) {
    const uint8_t *edits = record_tag(record, "NM");
    bool fits = core.flags & BAM_FUNMAP || core.length == 0 ||
                (edits && count_mismatches(reference, record, core) <= bam_aux2i(edits));
    return fits ? NULL
                : "has no NM tag that fits the index's bases, and the header's M5 differs too, so it was aligned to "
                  "another reference; name its own with -x";
}

/* Picard's DT, and the dt and do of samtools markdup. */
static bool is_duplicate_tag(const char *tag) {
    return tag[2] == 'Z' &&
           (tag_is_among(tag, "dt do") ||
            (tag_is_among(tag, "DT") && (!strcmp(tag + TAG_OPENING, "LB") || !strcmp(tag + TAG_OPENING, "SQ"))));
}

/* Returns where the copy ends, or NULL for a malformed tag. */
static char *copy_tags(const Adoption *adoption, const char *record, char *out) {
    bool has_program = false;
    for (const char *tag = record_tags(record), *end = record + record_size(record), *next; tag < end; tag = next) {
        if (!(next = usual_tag_end(tag, end)))
            return NULL;
        if (!adoption->clears_duplicates || !is_duplicate_tag(tag))
            out = mempcpy(out, tag, (size_t)(next - tag));
        if (!has_program && memcmp(tag, "PGZ", TAG_OPENING) == 0) {
            has_program = true;
            out = stpcpy(out - 1, program_suffix(adoption, tag + TAG_OPENING, strlen(tag + TAG_OPENING)).text) + 1;
        }
    }
    return out;
}

/* `out` has room for the record and a new ID. Returns what is wrong, or NULL. */
static const char *adopt_record(const Adoption *adoption, const char *record, char *out) {
    BamCore core = record_core(record);
    int32_t own_contig = core.place.contig;
    char *end = copy_tags(adoption, record, mempcpy(out, record, (size_t)(record_tags(record) - record)));
    if (!end || !move_place(adoption, &core.place) || !move_place(adoption, &core.mate_place))
        return DAMAGED;
    const char *fault = find_fault(adoption->reference, record, core);
    if (!fault && own_contig >= 0 && adoption->contigs[own_contig].is_doubted)
        fault = find_other_bases(adoption->reference, record, core);
    core.size = (uint32_t)((size_t)(end - out) - sizeof core.size);
    core.flags &= adoption->clears_duplicates ? ~BAM_FDUP : ~0;
    memcpy(out, &core, sizeof core);
    return fault;
}

/* A file is all of one kind, so any few of its records tell. */
static bool note_kind(Adoption *adoption, const Buffer *records, Error *error) {
    enum { SAMPLED_RECORDS = 16 };
    int mapped = 0, treated = 0;
    for (const char *record = records->data; record < records->data + records->size && mapped < SAMPLED_RECORDS;
         record += record_size(record))
        if (!(record_core(record).flags & BAM_FUNMAP)) {
            mapped++;
            treated += record_conversion(record) != CONVERSION_NONE;
        }
    if (mapped)
        adoption->has_mapped = true;
    if (treated)
        adoption->has_bisulfite = true;
    return !treated || !adoption->refuses_bisulfite ||
           FAIL(error, "%.600s: " BISULFITE_RECALIBRATION_REFUSAL, adoption->path);
}

bool adopt_records(Adoption *adoption, const Buffer *records, uint64_t first_number, Buffer *adopted, Error *error) {
    adopted->size = 0;
    for (const char *record = records->data; record < records->data + records->size; record += record_size(record)) {
        if (!buffer_reserve(adopted, record_size(record) + sizeof(IdSuffix), error))
            return false;
        const char *fault = adopt_record(adoption, record, adopted->data + adopted->size);
        first_number++;
        if (fault)
            return FAIL(error, "%.500s: record %" PRIu64 " (%s) %s", adoption->path, first_number, record_name(record),
                        fault);
        adopted->size += record_size(adopted->data + adopted->size);
    }
    return note_kind(adoption, adopted, error);
}

void adoption_free(Adoption *adoption) {
    free(adoption->contigs);
    name_table_free(&adoption->renamed_programs);
}
