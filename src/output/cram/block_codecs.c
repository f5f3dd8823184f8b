#include "block_codecs.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "name_deflater.h"
#include "output/output_options.h"
#include "rans.h"
#include "text_hash.h"

enum {
    DEFAULT_LEVEL = 5,
    THOROUGH_LEVEL = 6, /* from which gzip is tried on every block */

    /* Gzip must promise to save these parts of what rANS made, and of the bytes that it would have to go through. */
    LEAST_SHARE_OF_CODED = 20,
    LEAST_SHARE_OF_RAW = 50,
    RICH_SHARE = 5, /* where it promises this part, a deeper search gains up to 8% more */

    /* A large block that rANS leaves with over 2.5 bits a byte has only short matches, as many recalibrated qualities
     * do. A search that takes half the time then loses under 3%. */
    LARGE_BLOCK_BYTES = 1 << 19,
    NOISY_SIXTEENTHS = 5,
    SHALLOWER_BY = 2,

    /* Of gzip: how far back and how long a match can be, what it usually takes, and what the codes' table does. */
    WINDOW_BYTES = 1 << 15,
    LONGEST_MATCH = 258,
    MATCH_BITS = 20,
    GZIP_TABLE_BYTES = 64,

    PROBED_SHARE = 32, /* of a block, but within the next two */
    MIN_PROBED_BYTES = 1 << 10,
    MAX_PROBED_BYTES = 12 << 10,
    MAX_PROBES = 8,
    PROBE_BITS = 14,
};

enum { GZIP_SHALLOW, GZIP_AT_LEVEL, GZIP_DEEP, GZIP_SEARCHES };

struct BlockCodecs {
    int level;
    Rans *rans;
    NameDeflater *names;
    struct libdeflate_compressor *gzip[GZIP_SEARCHES];
    Buffer own, gzipped;
    uint16_t latest[1 << PROBE_BITS]; /* by a hash of eight bytes: where they last were */
};

BlockCodecs *block_codecs_new(int level, Error *error) {
    BlockCodecs *codecs = allocate_zeroed(1, sizeof *codecs, error);
    if (!codecs)
        return NULL;
    codecs->level = level == DEFAULT_COMPRESSION ? DEFAULT_LEVEL : level;
    const int levels[GZIP_SEARCHES] = {max_int(codecs->level - SHALLOWER_BY, 1), codecs->level, codecs->level + 1};
    bool done = (codecs->rans = rans_new(error)) && (codecs->names = name_deflater_new(error));
    for (int i = 0; done && i < GZIP_SEARCHES; i++)
        done = (codecs->gzip[i] = libdeflate_alloc_compressor(levels[i])) ||
               FAIL(error, "out of host memory while starting to compress");
    if (done)
        return codecs;
    block_codecs_free(codecs);
    return NULL;
}

void block_codecs_free(BlockCodecs *codecs) {
    if (!codecs)
        return;
    free(codecs->rans);
    name_deflater_free(codecs->names);
    for (int i = 0; i < GZIP_SEARCHES; i++)
        libdeflate_free_compressor(codecs->gzip[i]);
    buffer_free(&codecs->own);
    buffer_free(&codecs->gzipped);
    free(codecs);
}

static void keep_smaller(CompressedBlock *block, BlockMethod method, const Buffer *bytes) {
    if (bytes->size > 0 && bytes->size < block->size)
        *block = (CompressedBlock){method, bytes->data, bytes->size};
}

static bool try_gzip(BlockCodecs *codecs, int search, const Buffer *bytes, CompressedBlock *block, Error *error) {
    Buffer *out = &codecs->gzipped;
    out->size = 0;
    if (!buffer_reserve(out, block->size, error))
        return false;
    out->size = libdeflate_gzip_compress(codecs->gzip[search], bytes->data, bytes->size, out->data, block->size);
    keep_smaller(block, METHOD_GZIP, out);
    return true;
}

static uint16_t swap_latest(BlockCodecs *codecs, const char *bytes, size_t at) {
    uint64_t word;
    memcpy(&word, bytes + at, sizeof word);
    uint16_t *entry = &codecs->latest[word_hash(word, PROBE_BITS)], old = *entry;
    *entry = (uint16_t)at;
    return old;
}

/* About how many of the bytes that rANS has just made of the block would be saved by matches. It goes by the end of the
 * window from `first` on. */
static size_t saving_by_matches(BlockCodecs *codecs, const Buffer *block, size_t first) {
    const char *bytes = block->data + first;
    size_t size = min_size(block->size - first, WINDOW_BYTES), saved = 0;
    size_t probed =
        min_size(size / 2, min_size(max_size(block->size / PROBED_SHARE, MIN_PROBED_BYTES), MAX_PROBED_BYTES));
    memset(codecs->latest, 0, sizeof codecs->latest);
    for (size_t at = 0; at < size - probed; at += 2)
        (void)swap_latest(codecs, bytes, at);
    for (size_t at = size - probed; at < size;) {
        size_t length =
            common_length(bytes + swap_latest(codecs, bytes, at), bytes + at, min_size(size - at, LONGEST_MATCH));
        size_t bits = length >= sizeof(uint64_t) ? rans_bits(codecs->rans, bytes + at, length) : 0;
        saved += bits > MATCH_BITS ? bits - MATCH_BITS : 0;
        at += bits ? length : 1;
    }
    return saved * block->size / max_size(probed, 1) / 8;
}

/* Gzip takes ten times as long as rANS or more, so it is only tried where it promises to pay. Returns about what it
 * would save then, or else 0. A large block must keep the promise in several windows. */
static size_t saving_by_gzip(BlockCodecs *codecs, const Buffer *block) {
    size_t coded = codecs->own.size, tables = rans_table_bytes(codecs->rans), sum = 0;
    size_t wanted = GZIP_TABLE_BYTES + max_size(coded / LEAST_SHARE_OF_CODED, block->size / LEAST_SHARE_OF_RAW);
    size_t windows = max_size(1, min_size(block->size / WINDOW_BYTES, MAX_PROBES));
    for (size_t i = 0; i < windows; i++) {
        sum += coded > wanted ? tables + saving_by_matches(codecs, block, i * (block->size / windows)) : 0;
        if (sum <= (i + 1) * wanted)
            return 0;
    }
    return sum / windows;
}

static int choose_search(size_t size, size_t coded, size_t saving) {
    if (size >= LARGE_BLOCK_BYTES && 16 * coded > NOISY_SIXTEENTHS * size)
        return GZIP_SHALLOW;
    return saving > coded / RICH_SHARE ? GZIP_DEEP : GZIP_AT_LEVEL;
}

bool compress_block(BlockCodecs *codecs, Codec codec, const Buffer *bytes, CompressedBlock *block, Error *error) {
    *block = (CompressedBlock){METHOD_RAW, bytes->data, bytes->size};
    if (codecs->level == 0 || bytes->size == 0)
        return true;
    if (codec == CODEC_GZIP)
        return try_gzip(codecs, GZIP_AT_LEVEL, bytes, block, error);
    if (codec == CODEC_NAMES ? !deflate_names(codecs->names, bytes->data, bytes->size, &codecs->own, error)
                             : !rans_encode(codecs->rans, bytes->data, bytes->size, &codecs->own, error))
        return false;
    keep_smaller(block, codec == CODEC_NAMES ? METHOD_GZIP : METHOD_RANS, &codecs->own);
    if (codecs->level >= THOROUGH_LEVEL)
        return try_gzip(codecs, GZIP_AT_LEVEL, bytes, block, error);
    size_t saving = codec == CODEC_NAMES ? 0 : saving_by_gzip(codecs, bytes);
    return saving == 0 || try_gzip(codecs, choose_search(bytes->size, block->size, saving), bytes, block, error);
}
