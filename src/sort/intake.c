#include "intake.h"

#include "template.h"

enum { MOST_LISTED_READS = READS_AT_ONCE + 1 }; /* with the last one's mate */

void intake_free(Intake *intake) {
    buffer_free(&intake->tagged);
}

/* Lists whole templates from the first of the records on, and stops once it has `reads` or `bytes`. */
static ReadRecords list_reads(const char *records, size_t size, uint32_t reads, size_t bytes, uint32_t *starts) {
    ReadRecords listed = {records, starts, 1, record_size(records)};
    for (starts[0] = 0; listed.size < size; listed.size += record_size(records + listed.size)) {
        const char *record = records + listed.size;
        if (!record_is_primary(record))
            continue;
        if ((listed.count >= reads || listed.size >= bytes) &&
            !are_in_mates_order(read_records(listed, listed.count - 1), record))
            break;
        starts[listed.count++] = (uint32_t)listed.size;
    }
    starts[listed.count] = (uint32_t)listed.size;
    return listed;
}

static bool adds_tags(const Intake *intake) {
    return intake->umis->are_compared || intake->umis->are_in_names;
}

static bool take_template(Intake *intake, const Template *template, MarkedTemplate marked, Error *error) {
    const UmiOptions *umis = intake->umis;
    UmiText umi;
    char molecule[MOLECULE_TAG_SIZE] = "";
    bool needs_umi = umis->are_in_names || (umis->are_compared && record_is_primary(template->start));
    if (needs_umi && !template_umi(template, umis->are_in_names, &umi, error))
        return false;
    marked.umi = &umi;
    marked.group = intake->marker ? group_of(marker_groups(intake->marker), template->start) : 0;
    if (intake->marker && !marker_add(intake->marker, intake->thread, marked, molecule, error))
        return false;
    TemplateTags tags = {umis->are_in_names ? umi.letters : NULL, *molecule ? molecule : NULL};
    return !adds_tags(intake) || append_tagged(template, tags, &intake->tagged, error);
}

/* What needs both mates is done here, as they never meet again. */
static bool take_templates(Intake *intake, ReadRecords reads, uint64_t first_read, Error *error) {
    Device *cpu = intake->bins->bins.resources->cpu;
    TemplateEnds ends[MOST_LISTED_READS];
    if (intake->marker)
        cpu->run(cpu, &CODE_FOR(cpu, sort_code)->find_ends,
                 &(EndsWork){intake->bins->work.reference, intake->rules, reads, ends}, reads.count);
    intake->tagged.size = 0;
    for (uint32_t read = 0, count; read < reads.count; read += count) {
        count = reads_of_template(reads, read);
        Template template = {read_records(reads, read),
                             read_records(reads, read + count),
                             {read_records(reads, read), count == 2 ? read_records(reads, read + 1) : NULL}};
        if (!take_template(intake, &template, (MarkedTemplate){.ends = &ends[read], .first_read = first_read + read},
                           error))
            return false;
    }
    return !intake->marker || marker_flush(intake->marker, intake->thread, error);
}

bool intake_add(Intake *intake, const char *records, size_t size, uint64_t *next_read, Error *error) {
    uint32_t starts[MOST_LISTED_READS + 1];
    for (size_t done = 0; done < size;) {
        ReadRecords reads = list_reads(records + done, size - done, READS_AT_ONCE, RECORD_BYTES_AT_ONCE, starts);
        bool are_strays = !record_is_primary(reads.bytes);
        done += reads.size;
        if ((intake->marker || adds_tags(intake)) && !take_templates(intake, reads, *next_read, error))
            return false;
        if (adds_tags(intake))
            reads = list_reads(intake->tagged.data, intake->tagged.size, MOST_LISTED_READS, SIZE_MAX, starts);
        if (!record_bins_add(intake->bins, intake->thread, reads, are_strays ? 0 : *next_read, error))
            return false;
        *next_read += are_strays ? 0 : reads.count;
    }
    return true;
}

/* Returns where the host will have them, or NULL if the piece's memory is exhausted. */
static const TemplateEnds *queue_ends(const Intake *intake, CardPiece *piece) {
    Device *device = piece->device;
    size_t bytes = piece->records.count * sizeof(TemplateEnds);
    EndsWork work = {piece->reference, intake->rules, piece->records, arena_take(&piece->spare, bytes, true)};
    TemplateEnds *ends = arena_take(&piece->pinned, bytes, true);
    if (!work.ends || !ends)
        return NULL;
    device->run(device, &CODE_FOR(device, sort_code)->find_ends, &work, work.reads.count);
    device->copy(device, ends, work.ends, bytes);
    return ends;
}

static bool mark_piece(const Intake *intake, const CardPiece *piece, const TemplateEnds *ends, uint64_t first_read,
                       Error *error) {
    const ReadBatch *batch = piece->host_batch;
    size_t group = 0;
    for (uint32_t read = 0; read < piece->records.count; read += ends[read].reads) {
        if (read == 0 || !batch->read_group)
            group = group_in_batch(marker_groups(intake->marker), batch, piece->reads.first + read);
        if (!marker_add(intake->marker, intake->thread, (MarkedTemplate){&ends[read], first_read + read, group, NULL},
                        NULL, error))
            return false;
    }
    return marker_flush(intake->marker, intake->thread, error);
}

/* Only the host reads UMIs and writes their tags. It also takes a piece whose stages lack memory. */
static bool add_on_host(Intake *intake, const CardPiece *piece, uint64_t *next_read, Error *error) {
    Device *device = piece->device;
    device->copy(device, piece->pinned.memory, piece->records.bytes, piece->records.size);
    return device->wait(device, error) &&
           intake_add(intake, piece->pinned.memory, piece->records.size, next_read, error);
}

bool intake_add_piece(Intake *intake, const CardPiece *piece, uint64_t *next_read, Error *error) {
    CardPiece own = *piece;
    bool fits = !adds_tags(intake);
    const TemplateEnds *ends = fits && intake->marker ? queue_ends(intake, &own) : NULL;
    if (fits && !record_bins_add_piece(intake->bins, intake->thread, &own, *next_read, &fits, error))
        return false;
    if (!fits)
        return add_on_host(intake, piece, next_read, error);
    *next_read += piece->records.count;
    return !ends || mark_piece(intake, piece, ends, *next_read - piece->records.count, error);
}
