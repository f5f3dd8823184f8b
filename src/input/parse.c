#include "parse.h"

#include <inttypes.h>

#include "comment_tags.h"
#include "fields.h"
#include "read_tags.h"
#include "support/prefetch.h"

_Static_assert((int)FIELD_SLACK <= (int)READ_TEXT_SLACK && (int)READ_TEXT_SLACK <= (int)BLOCK_SLACK,
               "vectors overhang");

enum { PREFETCHED_RECORDS = 16 };

/* Walks the runs of one file. */
typedef struct {
    const RecordFile *file;
    const RecordRun *run;
    uint32_t taken; /* from this run */
} Cursor;

/* A record, and where it came from. */
typedef struct {
    const RecordFile *file;
    const RecordRun *run;
    const Record *record;
} Origin;

static inline Origin next_origin(Cursor *cursor) {
    if (cursor->taken == cursor->run->count) {
        cursor->run++;
        cursor->taken = 0;
    }
    const RecordRun *run = cursor->run;
    if (cursor->taken + PREFETCHED_RECORDS < run->count) { /* the block has left the cache since it was scanned */
        const Record *ahead = &run->records[cursor->taken + PREFETCHED_RECORDS];
        prefetch(ahead + PREFETCHED_RECORDS);
        prefetch(run->text + ahead->start);
        prefetch(run->text + ahead->start + ahead->checked_name_length);
    }
    return (Origin){cursor->file, run, &run->records[cursor->taken++]};
}

static uint64_t record_number(const Origin *origin) {
    return origin->run->first_number + (uint64_t)(origin->record - origin->run->records);
}

static bool fail_at(const Origin *origin, Error *error) {
    return fail_at_record(origin->file, record_number(origin), origin->run->line_base + origin->record->line, error);
}

static inline const char *record_text(const Origin *origin) {
    return &origin->run->text[origin->record->start];
}

/* A field's letters side by side: where they lie or, if wrapped, in `joined`. */
static inline const char *field_letters(const Origin *origin, uint32_t offset, char *joined) {
    const char *field = record_text(origin) + offset;
    if (!origin->record->wrapped)
        return field;
    unwrap_field(field, origin->run->end, origin->record->length, joined);
    return joined;
}

static bool convert_fields(const ReaderOptions *options, const Origin *origin, Buffer *text, char *joined, Read *read,
                           Error *error) {
    const Record *record = origin->record;
    const char *header = record_text(origin) + 1;
    size_t length = record->length, name_length;
    if (!copy_name(header, record->header_length, text->data + text->size, &name_length, error))
        return false;
    *read = (Read){.name = take_text(text, name_length),
                   .name_length = (uint16_t)name_length,
                   .length = record->length,
                   .qualities = NO_QUALITIES};
    read->bases = take_text(text, length);
    if (!copy_bases(field_letters(origin, record->bases, joined), length, text->data + read->bases, error))
        return false;
    if (!record->qualities)
        return true;
    read->qualities = take_text(text, length);
    return copy_qualities(field_letters(origin, record->qualities, joined), length, options->phred64,
                          text->data + read->qualities, error);
}

static void take_tags(const ReaderOptions *options, const Origin *origin, Buffer *text, Read *read) {
    const char *comment = record_text(origin) + 1 + read->name_length;
    size_t comment_length = (size_t)origin->record->header_length - read->name_length;
    unsigned groups = options->written_tags | (options->copy_comment_read_groups ? 0 : TAGS_READ_GROUP);
    bool failed_filter = false;
    read->tags_length =
        (uint16_t)comment_to_tags(comment, comment_length, groups, text->data + text->size, &failed_filter);
    read->failed_qc = failed_filter;
    read->tags = take_text(text, read->tags_length);
}

static bool copy_read(const ReaderOptions *options, const Origin *origin, Buffer *text, Read *read, Error *error) {
    const Record *record = origin->record;
    size_t kept = record->header_length + 2 * (size_t)record->length + READ_TEXT_SLACK;
    size_t room = kept + (record->wrapped ? record->length + FIELD_SLACK : 0); /* wrapped lines are joined past it */
    if (text->size + room >= UINT32_MAX)
        return FAIL(error, "one batch of reads takes over 4 GiB; lower --batch-size");
    if ((text->size + room > text->capacity && !buffer_reserve(text, room, error)) ||
        !convert_fields(options, origin, text, text->data + text->size + kept, read, error))
        return false;
    if (options->copy_comments)
        take_tags(options, origin, text, read);
    return true;
}

/* The name keeps its mate suffix for now. */
static inline bool parse_read(const ReaderOptions *options, const Origin *origin, Buffer *text, Read *read,
                              Error *error) {
    const Record *record = origin->record;
    if ((record->qualities == 0) != origin->file->fasta)
        return FAIL(error, "FASTA and FASTQ records are mixed; keep to one format in a file");
    if (!record->checked_name_length || options->phred64 || options->copy_comments || options->umis.place)
        return copy_read(options, origin, text, read, error);
    *read = (Read){.source = record_text(origin),
                   .name = 1,
                   .bases = record->bases,
                   .qualities = record->qualities,
                   .name_length = record->checked_name_length,
                   .length = record->length};
    return true;
}

static inline const char *name_in(const ReadBatch *batch, const Read *read) {
    return read_text(batch, read) + read->name;
}

static bool set_name_length(Read *read, size_t length, Error *error) {
    read->name_length = (uint16_t)length;
    return length <= MAX_NAME_LENGTH ||
           FAIL(error, "the name has %zu characters, and SAM allows %d; shorten it", length, MAX_NAME_LENGTH);
}

static bool parse_single(const ReaderOptions *options, Cursor *cursor, ReadBatch *batch, Read *read, Error *error) {
    Origin origin = next_origin(cursor);
    return (parse_read(options, &origin, &batch->text, read, error) &&
            set_name_length(read, length_without_mate_suffix(name_in(batch, read), read->name_length), error)) ||
           fail_at(&origin, error);
}

static int shown_length(const Read *read) {
    return read->name_length < MAX_NAME_LENGTH ? read->name_length : MAX_NAME_LENGTH;
}

static bool fail_as_strangers(const Origin origins[2], const ReadBatch *batch, const Read mates[2], Error *error) {
    error_set(error, "'%.*s' is not the mate of '%.*s', record %" PRIu64 " of %s; %s", shown_length(&mates[1]),
              name_in(batch, &mates[1]), shown_length(&mates[0]), name_in(batch, &mates[0]), record_number(&origins[0]),
              origins[0].file->name,
              origins[0].file == origins[1].file
                  ? "in an interleaved file, each read 1 must be followed by its read 2"
                  : "the files must hold read 1 and read 2 of the same pairs, in the same order");
    return fail_at(&origins[1], error);
}

static bool parse_pair(const ReaderOptions *options, Cursor *cursors[2], ReadBatch *batch, Read mates[2],
                       Error *error) {
    Origin origins[2];
    for (int mate = 0; mate < 2; mate++) {
        origins[mate] = next_origin(cursors[mate]);
        if (!parse_read(options, &origins[mate], &batch->text, &mates[mate], error))
            return fail_at(&origins[mate], error);
    }
    size_t length = shared_name_length(name_in(batch, &mates[0]), mates[0].name_length, name_in(batch, &mates[1]),
                                       mates[1].name_length);
    if (length == 0)
        return fail_as_strangers(origins, batch, mates, error);
    mates[1].name_length = (uint16_t)length;
    return set_name_length(&mates[0], length, error) || fail_at(&origins[0], error);
}

static const char *name_of(const RecordRun *run, uint32_t number, size_t *length) {
    const Record *record = &run->records[number];
    const char *name = run->text + record->start + 1;
    *length = name_length_in(name, record->header_length);
    return name;
}

/* As in bwa mem, only the digits after a slash may differ: SRR1.1 and SRR1.2 are different fragments. */
bool follows_its_mate(const RecordRun *run_before, uint32_t before, const RecordRun *run, uint32_t number) {
    size_t first_length = 0, second_length = 0;
    const char *first = name_of(run_before, before, &first_length), *second = name_of(run, number, &second_length);
    return run_before->first_number + before + 1 == run->first_number + number && first_length > 0 &&
           shared_name_length(first, first_length, second, second_length) ==
               length_without_mate_suffix(first, first_length);
}

static bool pair_comes_next(Cursor ahead) {
    Origin first = next_origin(&ahead), second = next_origin(&ahead);
    return follows_its_mate(first.run, (uint32_t)(first.record - first.run->records), second.run,
                            (uint32_t)(second.record - second.run->records));
}

static bool parse_mixed(const ReaderOptions *options, Cursor *cursor, ReadBatch *batch, Error *error) {
    Read *reads = (Read *)batch->reads.data;
    uint32_t mates = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        bool is_pair = i + 1 < batch->count && pair_comes_next(*cursor);
        if (is_pair ? !parse_pair(options, (Cursor *[]){cursor, cursor}, batch, &reads[i], error)
                    : !parse_single(options, cursor, batch, &reads[i], error))
            return false;
        if (is_pair) {
            reads[i++].to_mate = 1;
            reads[i].to_mate = -1;
            mates += 2;
        }
    }
    batch->paired = mates == batch->count;
    batch->mixed = mates > 0 && !batch->paired;
    return true;
}

static Cursor start_of(const CutRecords *cut) {
    return (Cursor){cut->file, (const RecordRun *)cut->runs.data, 0};
}

/* It is where a card has inflated. */
static bool is_pinned(const CutRecords *cut) {
    const RecordRun *runs = (const RecordRun *)cut->runs.data;
    for (size_t i = 0; i < cut->runs.size / sizeof *runs; i++)
        if (!block_is_pinned(runs[i].block))
            return false;
    return true;
}

static bool parse_reads(const ReaderOptions *options, const CutRecords cut[2], uint32_t count, ReadBatch *batch,
                        Error *error) {
    batch->paired = options->paths[1] || options->interleaved;
    batch->mixed = false;
    batch->has_pinned_sources = is_pinned(&cut[0]) && is_pinned(&cut[1]);
    batch->count = count;
    batch->text.size = batch->reads.size = 0;
    if (!buffer_reserve(&batch->reads, count * sizeof(Read), error))
        return false;
    batch->reads.size = count * sizeof(Read);
    Read *reads = (Read *)batch->reads.data;
    Cursor first = start_of(&cut[0]), second = start_of(&cut[1]);
    Cursor *cursors[] = {&first, options->paths[1] ? &second : &first};
    if (options->mixed)
        return parse_mixed(options, &first, batch, error);
    for (size_t i = 0; i < count; i += batch->paired ? 2 : 1)
        if (batch->paired ? !parse_pair(options, cursors, batch, &reads[i], error)
                          : !parse_single(options, &first, batch, &reads[i], error))
            return false;
    return true;
}

/* An error names the record that should have had the UMI. */
static bool take_umis(const ReaderOptions *options, const CutRecords cut[INPUT_FILES], ReadBatch *batch, Error *error) {
    bool has_own_file = options->umis.place == UMI_IN_FILE;
    Cursor cursor = start_of(&cut[has_own_file ? UMI_FILE : 0]);
    for (uint32_t i = 0, mates; i < batch->count; i += mates) {
        mates = 1 + (uint32_t)mate_offset(batch, i);
        Origin origin = next_origin(&cursor);
        Read umi;
        if ((has_own_file && !parse_read(options, &origin, &batch->text, &umi, error)) ||
            !take_umi(&options->umis, &batch->text, (Read *)batch->reads.data + i, (int)mates, &umi, error))
            return fail_at(&origin, error);
        if (mates == 2 && !has_own_file && !options->paths[1])
            next_origin(&cursor);
    }
    return true;
}

/* Until the UMIs are taken, `first_base` is where the parsed read's bases lie. */
static bool list_originals(const ReaderOptions *options, const CutRecords cut[2], ReadBatch *batch, Buffer *list,
                           Error *error) {
    if (!buffer_reserve(list, batch->count * sizeof(OriginalRead), error))
        return false;
    OriginalRead *originals = (OriginalRead *)list->data;
    Cursor cursors[] = {start_of(&cut[0]), start_of(&cut[1])};
    for (uint32_t i = 0; i < batch->count; i++) {
        Origin origin = next_origin(&cursors[options->paths[1] ? i % 2 : 0]);
        const Record *record = origin.record;
        originals[i] = (OriginalRead){.text = record_text(&origin),
                                      .length = record->length,
                                      .qualities = record->qualities,
                                      .first_base = batch_reads(batch)[i].bases,
                                      .header_length = record->header_length,
                                      .bases = record->bases,
                                      .is_wrapped = record->wrapped,
                                      .needs_tags = options->umis.place == UMI_IN_FILE};
    }
    batch->originals = originals;
    return true;
}

bool parse_records(const ReaderOptions *options, const CutRecords cut[INPUT_FILES], uint32_t count, ReadBatch *batch,
                   Buffer *originals, Error *error) {
    if (!parse_reads(options, cut, count, batch, error) ||
        (options->keep_originals && !list_originals(options, cut, batch, originals, error)) ||
        (options->umis.place && !take_umis(options, cut, batch, error)))
        return false;
    for (uint32_t i = 0; options->keep_originals && i < count; i++) {
        OriginalRead *original = (OriginalRead *)originals->data + i;
        original->first_base = batch_reads(batch)[i].bases - original->first_base;
    }
    return true;
}
