#include "host_formatter.h"

#include "batch/look_ahead.h"
#include "output/format/records.h"

enum { USUAL_SAM_OVERHEAD = 160 }; /* a line without SEQ and QUAL */

_Static_assert((int)WRITER_SLACK >= (int)RECORD_SLACK, "the sort may take the records as they are");

uint32_t small_number_texts[SMALL_NUMBERS];

__attribute__((constructor)) static void list_small_numbers(void) {
    for (uint32_t number = 0; number < SMALL_NUMBERS; number++)
        small_number_texts[number] = small_number_text(number);
}

FormatContext format_context_of(const OutputOptions *options, const Index *index) {
    return (FormatContext){.options = *options,
                           .binary = options->format != FORMAT_SAM || options->sorted,
                           .reference = *index_reference(index),
                           .reference_text = index_reference_text(index)};
}

/* All is inlined for each format, so that the writer stays in registers and the tags' names are constants. */
__attribute__((flatten, nonnull(4))) static size_t write_into(const FormatContext *context, uint32_t number,
                                                              const char *copied, char *bytes, size_t room) {
    Writer bam = {bytes, room, 0, true}, sam = {bytes, room, 0, false};
    if (context->binary)
        emit_records(&bam, context, number, copied);
    else
        emit_records(&sam, context, number, copied);
    return bam.size + sam.size;
}

bool append_records(const FormatContext *context, CopiedTags *copied, uint32_t number, Buffer *out, Error *error) {
    const Read *read = &batch_reads(&context->batch)[number];
    look_ahead(&context->reference, &context->batch, &context->results, number);
    if (read->tags_length && !copied_tags_prepare(copied, context, number, error))
        return false;
    /* Records that don't fit the usual room have been measured by the attempt. */
    for (size_t size = 2 * (size_t)read->length + USUAL_SAM_OVERHEAD;;) {
        if (out->size + size + WRITER_SLACK > out->capacity && !buffer_reserve(out, size + WRITER_SLACK, error))
            return false;
        if (!context->binary) /* SAM goes straight into the batch's buffer, which is as cold as the reads */
            prefetch_bytes(out->data + out->size + READS_OF_LEAD * size, size);
        size_t room = out->capacity - out->size - WRITER_SLACK;
        size = write_into(context, number, read->tags_length ? copied->ready.data : NULL, out->data + out->size, room);
        if (size <= room) {
            out->size += size;
            return true;
        }
    }
}
