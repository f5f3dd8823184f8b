#include "piece_text.h"

#include "batch/look_ahead.h"

/* Neighbouring records of one file. */
typedef struct {
    const char *start, *end;
    size_t place; /* among the areas */
} SourceRun;

typedef struct {
    const PieceText *piece;
    Writer gathered;
    SourceRun runs[TEXT_AREAS - 1];
    size_t run_bytes; /* so far */
} Sending;

static void send_run(const PieceText *piece, SourceRun *run) {
    size_t size = (size_t)(run->end - run->start);
    if (size > 0)
        piece->device->copy(piece->device, piece->areas + run->place, run->start, size);
    run->place += size;
}

/* Of a read that has a source: its FASTQ record's, with the last newline. */
static size_t source_size(const Read *read) {
    return (size_t)read->qualities + read->length + 1;
}

/* An interleaved file's mates are in one run. */
static void add_to_run(Sending *sending, Read *read, bool is_second) {
    SourceRun *run = &sending->runs[is_second && read->source != sending->runs[0].end];
    if (read->source != run->end) {
        send_run(sending->piece, run);
        run->start = run->end = read->source;
    }
    uint32_t place = (uint32_t)(run->place + (size_t)(run->end - run->start));
    run->end += source_size(read);
    sending->run_bytes += source_size(read);
    read->name += place;
    read->bases += place;
    read->qualities += place;
}

/* Returns where the bytes are in the piece's text. */
static uint32_t gather_field(Writer *text, const char *bytes, size_t count) {
    emit_bytes(text, bytes, count);
    return (uint32_t)(text->size - count);
}

static bool gather_fields(Writer *text, const FormatContext *host, CopiedTags *copied, uint32_t number, Read *read,
                          Error *error) {
    const char *own = read_text(&host->batch, read);
    look_ahead_in_text(&host->batch, number);
    if (read->tags_length && !copied_tags_prepare(copied, host, number, error))
        return false;
    read->name = gather_field(text, own + read->name, read->name_length);
    read->bases = gather_field(text, own + read->bases, read->length);
    if (read->qualities != NO_QUALITIES)
        read->qualities = gather_field(text, own + read->qualities, read->length);
    if (read->tags_length)
        read->tags = gather_field(text, copied->ready.data, copied->ready.size);
    return true;
}

bool send_piece_text(const PieceText *piece, const FormatContext *host, CopiedTags *copied, ReadSlice *slice,
                     bool *fits, Error *error) {
    const ReadBatch *batch = &host->batch;
    Sending sending = {.piece = piece,
                       .gathered = {.bytes = piece->gathered, .room = piece->room},
                       .runs = {{.place = piece->room}, {.place = 2 * piece->room}}};
    size_t gathered_bytes = 0;
    if (host->read_group_length)
        emit_bytes(&sending.gathered, batch->read_group, host->read_group_length);
    *fits = false;
    for (uint32_t number = slice->first, end = slice->end; number < end; number++) {
        Read read = batch_reads(batch)[number];
        if (batch->has_pinned_sources && read.source && sending.run_bytes + source_size(&read) <= piece->room)
            add_to_run(&sending, &read, mate_offset(batch, number) < 0);
        else if (!gather_fields(&sending.gathered, host, copied, number, &read, error))
            return false;
        read.source = NULL;
        piece->reads[number - slice->first] = read;
        if (mate_offset(batch, number) > 0)
            continue;
        bool is_over = sending.gathered.size + sending.run_bytes > piece->room;
        if (!is_over || !*fits)
            slice->end = number + 1;
        if (is_over)
            break;
        *fits = true;
        gathered_bytes = sending.gathered.size;
    }
    for (int i = 0; i < TEXT_AREAS - 1; i++)
        send_run(piece, &sending.runs[i]);
    piece->device->copy(piece->device, piece->areas, piece->gathered, gathered_bytes);
    return true;
}
