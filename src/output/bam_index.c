#include "bam_index.h"

#include <stdlib.h>

#include "batch/bam_record.h"
#include "support/bgzf_format.h"

enum { CSI_DEPTH = MAX_INDEX_LEVELS - 1 };

/* Where some records of a contig lie in the file. The index's three lists are of these. */
typedef struct {
    int32_t contig;
    uint32_t number; /* a chunk's bin, or a window's number; a window has only `begin` */
    uint64_t begin, end;
} Span;

typedef struct {
    Span span;
    uint64_t counts[2]; /* of mapped and unmapped records */
} ContigSpan;

bool needs_csi(const Reference *reference) {
    for (uint32_t i = 0; i < reference->contig_count; i++)
        if (reference->contigs[i].length > 1 << (WINDOW_SHIFT + 3 * BAI_DEPTH))
            return true;
    return false;
}

BamIndex bam_index_empty(const Reference *reference) {
    return (BamIndex){.depth = needs_csi(reference) ? CSI_DEPTH : BAI_DEPTH};
}

void bam_index_free(BamIndex *index) {
    buffer_free(&index->chunks);
    buffer_free(&index->windows);
    buffer_free(&index->contigs);
}

static void *last_entry(const Buffer *list, size_t size) {
    return list->size ? list->data + list->size - size : NULL;
}

/* A chunk runs on over other bins' records while they stay in one block, since a reader inflates that whole. */
static bool add_chunk(BamIndex *index, Span chunk, Error *error) {
    size_t *open = &index->open_chunks[hts_bin_level((int)chunk.number)];
    Span *last = *open ? (Span *)index->chunks.data + *open - 1 : NULL;
    const ContigSpan *contig = last_entry(&index->contigs, sizeof *contig);
    if (last && last->contig == chunk.contig && last->number == chunk.number &&
        (last->end >> VIRTUAL_OFFSET_SHIFT == chunk.begin >> VIRTUAL_OFFSET_SHIFT || last->end == contig->span.end)) {
        last->end = chunk.end;
        return true;
    }
    *open = index->chunks.size / sizeof chunk + 1;
    return buffer_append(&index->chunks, &chunk, sizeof chunk, error);
}

/* Only the first record that reaches a window counts. */
static bool add_window(BamIndex *index, Span window, Error *error) {
    const Span *last = last_entry(&index->windows, sizeof *last);
    return (last && last->contig == window.contig && last->number >= window.number) ||
           buffer_append(&index->windows, &window, sizeof window, error);
}

static bool add_to_contig(BamIndex *index, ContigSpan more, Error *error) {
    ContigSpan *last = last_entry(&index->contigs, sizeof *last);
    if (!last || last->span.contig != more.span.contig)
        return buffer_append(&index->contigs, &more, sizeof more, error);
    last->span.end = more.span.end;
    last->counts[0] += more.counts[0];
    last->counts[1] += more.counts[1];
    return true;
}

/* Most records lie wholly in the same window as the one before, and then only lengthen its chunk. */
static bool lengthen_chunk(BamIndex *index, BamCore core, int64_t last, uint64_t end) {
    const LastWindow *window = &index->last_window;
    if (!window->is_set || window->contig != core.place.contig ||
        window->number != core.place.position >> WINDOW_SHIFT || window->number != last >> WINDOW_SHIFT)
        return false;
    ContigSpan *contig = last_entry(&index->contigs, sizeof *contig);
    ((Span *)index->chunks.data)[index->open_chunks[index->depth] - 1].end = contig->span.end = end;
    contig->counts[!!(core.flags & BAM_FUNMAP)]++;
    return true;
}

bool bam_index_add(BamIndex *index, const char *record, uint64_t begin, uint64_t end, Error *error) {
    BamCore core = record_core(record);
    if (core.place.contig < 0) {
        index->unplaced++;
        return true;
    }
    int64_t first = core.place.position, last = first + max_int(record_span(record), 1) - 1;
    if (lengthen_chunk(index, core, last, end))
        return true;
    index->last_window =
        (LastWindow){first >> WINDOW_SHIFT == last >> WINDOW_SHIFT, core.place.contig, first >> WINDOW_SHIFT};
    Span span = {core.place.contig, (uint32_t)hts_reg2bin(first, last + 1, WINDOW_SHIFT, index->depth), begin, end};
    bool unmapped = core.flags & BAM_FUNMAP;
    if (!add_chunk(index, span, error) || !add_to_contig(index, (ContigSpan){span, {!unmapped, unmapped}}, error))
        return false;
    span.number = (uint32_t)(last >> WINDOW_SHIFT);
    return add_window(index, span, error);
}

static void place_spans(const Buffer *list, size_t entry_size, const uint64_t *starts) {
    for (size_t at = 0; at < list->size; at += entry_size) {
        Span *span = (Span *)(list->data + at);
        span->begin = starts[span->begin >> VIRTUAL_OFFSET_SHIFT] << VIRTUAL_OFFSET_SHIFT | (uint16_t)span->begin;
        span->end = starts[span->end >> VIRTUAL_OFFSET_SHIFT] << VIRTUAL_OFFSET_SHIFT | (uint16_t)span->end;
    }
}

void bam_index_place_blocks(BamIndex *piece, const uint64_t *starts) {
    _Static_assert(offsetof(ContigSpan, span) == 0, "each entry begins with its span");
    place_spans(&piece->chunks, sizeof(Span), starts);
    place_spans(&piece->windows, sizeof(Span), starts);
    place_spans(&piece->contigs, sizeof(ContigSpan), starts);
}

static Span moved(Span span, uint64_t start) {
    span.begin += start << VIRTUAL_OFFSET_SHIFT;
    span.end += start << VIRTUAL_OFFSET_SHIFT;
    return span;
}

bool bam_index_take(BamIndex *whole, BamIndex *piece, uint64_t start, Error *error) {
    bool done = true;
    for (size_t i = 0; done && i < piece->chunks.size / sizeof(Span); i++) {
        Span chunk = moved(((const Span *)piece->chunks.data)[i], start);
        done = buffer_append(&whole->chunks, &chunk, sizeof chunk, error);
    }
    for (size_t i = 0; done && i < piece->windows.size / sizeof(Span); i++)
        done = add_window(whole, moved(((const Span *)piece->windows.data)[i], start), error);
    for (size_t i = 0; done && i < piece->contigs.size / sizeof(ContigSpan); i++) {
        ContigSpan contig = ((const ContigSpan *)piece->contigs.data)[i];
        contig.span = moved(contig.span, start);
        done = add_to_contig(whole, contig, error);
    }
    whole->unplaced += piece->unplaced;
    bam_index_free(piece);
    *piece = (BamIndex){.depth = piece->depth};
    return done;
}

static int compare_chunks(const void *first, const void *second) {
    const Span *a = first, *b = second;
    if (a->contig != b->contig)
        return a->contig < b->contig ? -1 : 1;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

/* After a failure, nothing more is appended. */
typedef struct {
    Buffer *out;
    Error *error;
    bool done;
} Writer;

static void put_word(Writer *writer, uint64_t word, size_t size) {
    writer->done = writer->done && buffer_append(writer->out, &word, size, writer->error);
}

typedef struct {
    const Span *items;
    size_t count;
} List;

/* Takes a contig's entries off the front of `rest`. */
static List take_contig(List *rest, int32_t contig) {
    List own = {rest->items, 0};
    for (; rest->count && rest->items->contig == contig; rest->items++, rest->count--)
        own.count++;
    return own;
}

/* Where the first record that reaches the window, or any after it, begins. */
static uint64_t window_offset(List windows, uint32_t number) {
    size_t low = 0, high = windows.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (windows.items[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return windows.items[low].begin;
}

static void put_bin_header(Writer *writer, int depth, uint32_t bin, uint64_t offset, size_t chunks) {
    put_word(writer, bin, sizeof(uint32_t));
    if (depth == CSI_DEPTH)
        put_word(writer, offset, sizeof(uint64_t));
    put_word(writer, chunks, sizeof(uint32_t));
}

static void put_bins(Writer *writer, int depth, List chunks, List windows, const ContigSpan *contig) {
    size_t bins = 0;
    for (size_t i = 0; i < chunks.count; i++)
        bins += i == 0 || chunks.items[i].number != chunks.items[i - 1].number;
    put_word(writer, bins + (bins > 0), sizeof(uint32_t));
    for (size_t first = 0, end; first < chunks.count; first = end) {
        uint32_t bin = chunks.items[first].number;
        for (end = first; end < chunks.count && chunks.items[end].number == bin;)
            end++;
        put_bin_header(writer, depth, bin, window_offset(windows, (uint32_t)hts_bin_bot((int)bin, depth)), end - first);
        for (size_t i = first; i < end; i++) {
            put_word(writer, chunks.items[i].begin, sizeof(uint64_t));
            put_word(writer, chunks.items[i].end, sizeof(uint64_t));
        }
    }
    if (bins == 0)
        return;
    /* A bin past the real ones holds the contig's extent and counts, dressed as two chunks. */
    put_bin_header(writer, depth, (uint32_t)hts_bin_first(depth + 1) + 1, 0, 2);
    const uint64_t words[] = {contig->span.begin, contig->span.end, contig->counts[0], contig->counts[1]};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        put_word(writer, words[i], sizeof(uint64_t));
}

static void put_windows(Writer *writer, List windows) {
    uint32_t count = windows.count ? windows.items[windows.count - 1].number + 1 : 0;
    put_word(writer, count, sizeof count);
    for (uint32_t number = 0; number < count; number++)
        put_word(writer, window_offset(windows, number), sizeof(uint64_t));
}

bool bam_index_encode(BamIndex *index, uint32_t contig_count, Buffer *out, Error *error) {
    bool is_csi = index->depth == CSI_DEPTH;
    Writer writer = {out, error, buffer_append(out, is_csi ? "CSI\1" : "BAI\1", 4, error)};
    if (is_csi) {
        put_word(&writer, WINDOW_SHIFT, sizeof(uint32_t));
        put_word(&writer, CSI_DEPTH, sizeof(uint32_t));
        put_word(&writer, 0, sizeof(uint32_t)); /* no further data */
    }
    put_word(&writer, contig_count, sizeof contig_count);
    List chunks = {(const Span *)index->chunks.data, index->chunks.size / sizeof(Span)};
    List windows = {(const Span *)index->windows.data, index->windows.size / sizeof(Span)};
    if (chunks.count)
        qsort(index->chunks.data, chunks.count, sizeof(Span), compare_chunks);
    const ContigSpan *next = (const ContigSpan *)index->contigs.data;
    for (int32_t contig = 0; contig < (int32_t)contig_count; contig++) {
        List own_windows = take_contig(&windows, contig);
        put_bins(&writer, index->depth, take_contig(&chunks, contig), own_windows, own_windows.count ? next++ : NULL);
        if (!is_csi)
            put_windows(&writer, own_windows);
    }
    put_word(&writer, index->unplaced, sizeof index->unplaced);
    return writer.done;
}
