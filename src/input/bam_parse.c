#include "bam_parse.h"

#include "bam_tags.h"
#include "batch/bam_record.h"
#include "fields.h"
#include "read_tags.h"
#include "support/avx2.h"
#include "support/portable.h"
#include "support/prefetch.h"

enum { HIGHEST_QUALITY = '~' - PHRED_OFFSET, PREFETCHED_READS = 8 };

/* False if one is `=`. */
static bool decode_letters(const uint8_t *codes, size_t length, bool reverse, char *letters) {
    decode_bases(codes, length, reverse, letters);
    return !memchr(letters, '=', length);
}

/* False if one is too high for text. */
static bool decode_qualities(const uint8_t *scores, size_t length, bool reverse, char *qualities) {
    uint64_t top_bits = 0;
    size_t i = 0;
    for (uint64_t eight; i + sizeof eight <= length; i += sizeof eight) {
        memcpy(&eight, scores + i, sizeof eight);
        top_bits |= eight | (eight + (INT8_MAX - HIGHEST_QUALITY) * EVERY_BYTE);
        eight += PHRED_OFFSET * EVERY_BYTE;
        eight = reverse ? __builtin_bswap64(eight) : eight;
        memcpy(qualities + (reverse ? length - sizeof eight - i : i), &eight, sizeof eight);
    }
    for (; i < length; i++) {
        top_bits |= scores[i] > HIGHEST_QUALITY ? UINT64_MAX : 0;
        qualities[reverse ? length - 1 - i : i] = (char)(scores[i] + PHRED_OFFSET);
    }
    return (top_bits & 0x80 * EVERY_BYTE) == 0;
}

#ifdef __x86_64__
AVX2_CODE static inline void store_in_order(char *field, size_t length, size_t at, bool reverse, __m256i bytes) {
    store_vector(field + (reverse ? length - AVX2_BYTES - at : at), reverse ? reverse_bytes(bytes) : bytes);
}

/* Needs a vector's length or more. The last vector overlaps the one before. */
AVX2_CODE static bool decode_qualities_with_avx2(const uint8_t *scores, size_t length, bool reverse, char *qualities) {
    const size_t last = length - AVX2_BYTES;
    __m256i highest = {0};
    for (size_t next = 0; next < length; next += AVX2_BYTES) {
        size_t at = next < last ? next : last;
        __m256i bytes = load_vector(scores + at);
        highest = _mm256_max_epu8(highest, bytes);
        store_in_order(qualities, length, at, reverse, _mm256_add_epi8(bytes, _mm256_set1_epi8(PHRED_OFFSET)));
    }
    return !top_bits(_mm256_adds_epu8(highest, _mm256_set1_epi8(INT8_MAX - HIGHEST_QUALITY)));
}
#endif

/* `original` is the text of OQ, or NULL. Recalibrated qualities suit the old alignment, so the sequencer's come back.
 */
static bool take_qualities(const ReaderOptions *options, const char *record, const char *original, Buffer *text,
                           Read *read, Error *error) {
    const uint8_t *scores = record_qualities(record);
    size_t length = read->length;
    bool reverse = record_core(record).flags & BAM_FREVERSE;
    bool is_restored = original && strlen(original) == length, is_checked_again = is_restored || options->phred64;
    if (length == 0 || (!is_restored && scores[0] == MISSING_QUALITY))
        return true;
    read->qualities = take_text(text, length);
    char *qualities = text->data + read->qualities,
         *decoded = qualities + (is_checked_again ? length + FIELD_SLACK : 0);
    for (size_t i = 0; is_restored && i < length; i++)
        decoded[reverse ? length - 1 - i : i] = original[i];
    if (!is_restored && !AVX2_OR(length >= AVX2_BYTES ? decode_qualities_with_avx2 : decode_qualities,
                                 decode_qualities)(scores, length, reverse, decoded))
        return FAIL(error, "it has a quality above 93; mend or remove the record");
    return !is_checked_again || copy_qualities(decoded, length, options->phred64, qualities, error);
}

static bool take_name(const char *record, Buffer *text, Read *read, Error *error) {
    size_t whole = record_core(record).name_size - 1U, length = 0;
    if (!copy_name(record_name(record), whole, text->data + text->size, &length, error))
        return false;
    read->name = take_text(text, length);
    read->name_length = (uint16_t)length;
    return length == whole || FAIL(error, "it has a blank in its name, which SAM forbids; rename the read");
}

/* The read's tags start at `tags`, and end the text. */
static bool prefix_read_group(Buffer *text, size_t tags, const char *prefix, Error *error) {
    static const char OPENING[] = "\tRG:Z:";
    size_t length = strlen(prefix);
    if (!buffer_reserve(text, length, error))
        return false;
    char *tag = memmem(text->data + tags, text->size - tags, OPENING, strlen(OPENING));
    if (!tag)
        return true;
    char *id = tag + strlen(OPENING);
    memmove(id + length, id, (size_t)(text->data + text->size - id));
    (void)mempcpy(id, prefix, length);
    text->size += length;
    return true;
}

static bool parse_read(const BamReads *file, const char *record, Buffer *text, Read *read, Error *error) {
    const ReaderOptions *options = file->options;
    BamCore core = record_core(record);
    if (core.length > MAX_INPUT_READ_LENGTH)
        return FAIL(error, "the read is longer than the limit of %d bases; check that it is the file of reads",
                    MAX_INPUT_READ_LENGTH);
    *read = (Read){.length = core.length,
                   .qualities = NO_QUALITIES,
                   .tags = (uint32_t)text->size,
                   .failed_qc = core.flags & BAM_FQCFAIL};
    const char *original = NULL;
    unsigned groups = options->written_tags | (file->group_prefix ? 0 : TAGS_READ_GROUP);
    if (!append_read_tags(record, file->is_aligned, groups, text, &original, error) ||
        (file->group_prefix && *file->group_prefix && !prefix_read_group(text, read->tags, file->group_prefix, error)))
        return false;
    if (text->size - read->tags > UINT16_MAX)
        return FAIL(error, "the tags are longer than the limit of %d bytes; shorten them", UINT16_MAX);
    read->tags_length = (uint16_t)(text->size - read->tags);
    if (core.flags & BAM_FREVERSE && !fit_read_tags(text, read, (BaseRange){core.length, 0, core.length, true}, error))
        return false;
    size_t room = core.name_size + 3 * (size_t)core.length + FIELD_SLACK + READ_TEXT_SLACK;
    if (text->size + room >= UINT32_MAX)
        return FAIL(error, "one batch of reads takes over 4 GiB; lower --batch-size");
    if ((text->size + room > text->capacity && !buffer_reserve(text, room, error)) ||
        !take_name(record, text, read, error))
        return false;
    read->bases = take_text(text, core.length);
    if (!decode_letters(record_qualities(record) - (core.length + 1) / 2, core.length, core.flags & BAM_FREVERSE,
                        text->data + read->bases))
        return FAIL(error, "SEQ has = for the old reference's bases; give a file that holds the bases themselves");
    return take_qualities(options, record, original, text, read, error);
}

/* The block has left the cache since it was cut, and so has the text since the last batch. */
static void prefetch_read(const BamRead *ahead, const char *record, const Buffer *text) {
    size_t size = record_size(record);
    prefetch_bytes(ahead->record ? ahead->record : record + PREFETCHED_READS * size, size);
    prefetch_bytes(text->data + text->size + 2 * PREFETCHED_READS * size, size + size / 2);
}

bool parse_bam_reads(const BamReads *file, CutBamReads *cut, uint32_t count, ReadBatch *batch, Error *error) {
    const UmiSource *umis = &file->options->umis;
    batch->count = count;
    batch->text.size = batch->reads.size = 0;
    if (!buffer_reserve(&batch->reads, count * sizeof(Read), error) ||
        !buffer_reserve(&batch->text, cut->record_bytes + cut->record_bytes / 4, error) || /* spares most growing */
        !buffer_reserve(&cut->copies, FIELD_SLACK, error))
        return false;
    batch->reads.size = count * sizeof(Read);
    Read *reads = (Read *)batch->reads.data;
    const BamRead *origins = (const BamRead *)cut->reads.data;
    const char *copy = cut->copies.data;
    uint32_t mates = 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *record = origins[i].record ? origins[i].record : copy;
        copy += origins[i].record ? 0 : record_size(record);
        if (i > 0 && i + PREFETCHED_READS < count)
            prefetch_read(&origins[i + PREFETCHED_READS], record, &batch->text);
        int to_mate = origins[i].to_mate;
        if (!parse_read(file, record, &batch->text, &reads[i], error) ||
            (umis->place && to_mate <= 0 &&
             !take_umi(umis, &batch->text, reads + i + to_mate, 1 - to_mate, NULL, error)))
            return fail_at_bam_read(file, record, origins[i].number, error);
        reads[i].to_mate = (int8_t)to_mate;
        mates += to_mate != 0;
    }
    batch->paired = mates == count && (count > 0 || file->options->interleaved);
    batch->mixed = mates > 0 && !batch->paired;
    return true;
}
