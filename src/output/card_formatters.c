#include "output/card_formatters.h"

#include <stdlib.h>

#include "card_formatter.h"
#include "host_formatter.h"
#include "support/log.h"

/* The reads' text in a piece. A thread sleeps while the card has its piece, so the fewer the threads, the larger the
 * pieces must be. The largest holds a usual batch. */
enum { ALL_PIECES_BYTES = 112 << 20, MAX_PIECE_BYTES = 28 << 20, MIN_PIECE_BYTES = 1 << 20 };

enum { FEW_THREADS = 8 };

/* Copying records there and back costs the host nearly what formatting them does, unless they return compressed or
 * packed. SAM takes a little longer to format, which counts when the threads are too few to keep the card busy. */
bool card_formatters_pay(const OutputOptions *options) {
    return fate_of_pieces(options) != PIECE_RETURNED ||
           (options->format == FORMAT_SAM && options->threads <= FEW_THREADS);
}

bool card_formatters_deflate_all(const OutputOptions *options) {
    return fate_of_pieces(options) == PIECE_DEFLATED && !options->transcriptome_path && !options->unaligned_path;
}

/* On the card, a ReferenceText is its runs, the pointers to its names, and the names. */
static size_t text_bytes(const Index *index) {
    ReferenceText text = index_reference_text(index);
    size_t bytes = text.run_count * sizeof *text.runs;
    for (uint32_t i = 0; i < index_reference(index)->contig_count; i++)
        bytes += sizeof *text.contig_names + strlen(text.contig_names[i]) + 1;
    return bytes;
}

static bool upload_text(CardFormatters *formatters, const Index *index, ReferenceText *text, Error *error) {
    Device *device = formatters->device;
    size_t bytes = text_bytes(index), run_bytes = text->run_count * sizeof *text->runs;
    char *memory = formatters->text_memory = device->allocate(device, bytes, error);
    char *image = memory ? allocate_zeroed(bytes, 1, error) : NULL;
    if (!image)
        return false;
    if (run_bytes)
        memcpy(image, text->runs, run_bytes);
    uint32_t contigs = index_reference(index)->contig_count;
    char **names = (char **)(void *)(image + run_bytes), *next = (char *)(names + contigs);
    for (uint32_t i = 0; i < contigs; i++) {
        names[i] = memory + (next - image);
        next = stpcpy(next, text->contig_names[i]) + 1;
    }
    text->runs = (const void *)memory;
    text->contig_names = (const char *const *)(void *)(memory + run_bytes);
    device->copy(device, memory, image, bytes);
    bool done = device->wait(device, error);
    free(image);
    return done;
}

static size_t best_piece_bytes(const OutputOptions *options) {
    return (size_t)max_int(MIN_PIECE_BYTES, min_int(MAX_PIECE_BYTES, ALL_PIECES_BYTES / options->threads));
}

static size_t bytes_for(const OutputOptions *options, size_t piece_bytes) {
    return (size_t)options->threads * card_formatter_bytes(piece_bytes, fate_of_pieces(options));
}

size_t card_formatters_bytes(const OutputOptions *options, const Index *index) {
    return text_bytes(index) + bytes_for(options, best_piece_bytes(options));
}

bool card_formatters_open(CardFormatters *formatters, const OutputOptions *options, const Index *index,
                          const FormattingCard *card, Error *error) {
    size_t piece_bytes = best_piece_bytes(options), shared_bytes = text_bytes(index);
    while (piece_bytes >= MIN_PIECE_BYTES && shared_bytes + bytes_for(options, piece_bytes) > card->bytes)
        piece_bytes -= MIN_PIECE_BYTES / 4;
    *formatters = (CardFormatters){0};
    if (piece_bytes < MIN_PIECE_BYTES)
        return true;
    if (!(formatters->list =
              (CardFormatter **)allocate_zeroed((size_t)options->threads, sizeof(CardFormatter *), error)))
        return false;
    FormatContext context = format_context_of(options, index);
    context.reference = card->reference;
    context.annotated = card->annotated;
    Error problem;
    bool ok = (formatters->device = gpu_worker_device_new(card->card, false, &problem)) &&
              upload_text(formatters, index, &context.reference_text, &problem);
    while (ok && formatters->count < options->threads) {
        Device *device = gpu_worker_device_new(card->card, card->is_timed && formatters->count == 0, &problem);
        ok = device &&
             (formatters->list[formatters->count] = card_formatter_new(device, GPU_CODE(format_code_gpu), &context,
                                                                       piece_bytes, fate_of_pieces(options), &problem));
        formatters->count += ok;
    }
    if (!ok)
        log_warning("%s; %d of the %d threads format their records on the CPU", problem.message,
                    options->threads - formatters->count, options->threads);
    log_profile("GPU %d: %d threads format in pieces of %.1f MB", card->card, formatters->count,
                (double)piece_bytes / 1e6);
    return true;
}

void card_formatters_close(CardFormatters *formatters) {
    for (int i = 0; i < formatters->count; i++)
        card_formatter_free(formatters->list[i]);
    free((void *)formatters->list);
    if (formatters->device)
        formatters->device->release(formatters->device, formatters->text_memory);
    device_free(formatters->device);
    *formatters = (CardFormatters){0};
}
