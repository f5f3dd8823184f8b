/* Runs the reader to its end, for its tests and its fuzzer. */
#pragma once
#include "input/reader.h"
#include "input_fixture.h"

static inline void dump_batch(const ReadBatch *batch, Buffer *lines) {
    for (const Read *read = batch_reads(batch); read < batch_reads(batch) + batch->count; read++) {
        const char *text = read_text(batch, read);
        add_bytes(lines, text + read->name, read->name_length);
        add_text(lines, " ");
        add_bytes(lines, text + read->bases, read->length);
        if (read->qualities != NO_QUALITIES) {
            add_text(lines, " ");
            add_bytes(lines, text + read->qualities, read->length);
        }
        add_bytes(lines, text + read->tags, read->tags_length);
        add_text(lines, "\n");
    }
}

/* Appends a line for each read: its name, bases and any qualities between spaces, then its tags. */
static inline bool dump_reads(const ReaderOptions *options, uint32_t fragments, Buffer *lines, Error *error) {
    Reader *reader = reader_open(options, error);
    ReadChunk *chunk = reader ? read_chunk_new(error) : NULL;
    bool ok = chunk != NULL;
    uint32_t reads = fragments * (options->paths[1] || options->interleaved ? 2 : 1);
    for (uint32_t count = reads; ok && count >= reads;) {
        const ReadBatch *batch =
            reader_cut(reader, chunk, (Shard){0}, reads, &count, error) ? reader_parse(reader, chunk, error) : NULL;
        ok = batch != NULL;
        if (ok && count > 0)
            dump_batch(batch, lines);
    }
    reader_close(reader);
    read_chunk_free(chunk);
    return ok;
}
