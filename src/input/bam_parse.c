#include "bam_parse.h"

#include "bam_tags.h"
#include "batch/bam_record.h"
#include "comment_tags.h"
#include "fields.h"
#include "support/portable.h"
#include "umi_tags.h"

enum { HIGHEST_QUALITY = '~' - PHRED_OFFSET };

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

static uint32_t extend(Buffer *text, size_t length) {
    text->size += length;
    return (uint32_t)(text->size - length);
}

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
    read->qualities = extend(text, length);
    char *qualities = text->data + read->qualities,
         *decoded = qualities + (is_checked_again ? length + FIELD_SLACK : 0);
    for (size_t i = 0; is_restored && i < length; i++)
        decoded[reverse ? length - 1 - i : i] = original[i];
    if (!is_restored && !decode_qualities(scores, length, reverse, decoded))
        return FAIL(error, "it has a quality above 93; mend or remove the record");
    return !is_checked_again || copy_qualities(decoded, length, options->phred64, qualities, error);
}

static bool take_name(const char *record, Buffer *text, Read *read, Error *error) {
    size_t whole = record_core(record).name_size - 1U, length = 0;
    if (!copy_name(record_name(record), whole, text->data + text->size, &length, error))
        return false;
    read->name = extend(text, length);
    read->name_length = (uint16_t)length;
    return length == whole || FAIL(error, "it has a blank in its name, which SAM forbids; rename the read");
}

static bool parse_read(const BamReads *file, const char *record, Buffer *tags, Buffer *text, Read *read, Error *error) {
    const ReaderOptions *options = file->options;
    BamCore core = record_core(record);
    const char *original = NULL;
    if (core.length > MAX_INPUT_READ_LENGTH)
        return FAIL(error, "the read is longer than the limit of %d bases; check that it is the file of reads",
                    MAX_INPUT_READ_LENGTH);
    if (!format_read_tags(record, file->is_aligned, tags, &original, error))
        return false;
    size_t room = core.name_size + 3 * (size_t)core.length + tags->size + FIELD_SLACK + READ_TEXT_SLACK;
    if (text->size + room >= UINT32_MAX)
        return FAIL(error, "one batch of reads takes over 4 GiB; lower --batch-size");
    *read = (Read){.length = core.length, .qualities = NO_QUALITIES, .failed_qc = core.flags & BAM_FQCFAIL};
    if (!buffer_reserve(text, room, error) || !take_name(record, text, read, error))
        return false;
    read->bases = extend(text, core.length);
    decode_bases(record_qualities(record) - (core.length + 1) / 2, core.length, core.flags & BAM_FREVERSE,
                 text->data + read->bases);
    if (memchr(text->data + read->bases, '=', core.length))
        return FAIL(error, "SEQ has = for the old reference's bases; give a file that holds the bases themselves");
    if (!take_qualities(options, record, original, text, read, error))
        return false;
    TagRules rules = {options->keep_read_groups, options->bisulfite, options->mate_scores};
    size_t length = tags->size ? copy_tags(tags->data, tags->size, rules, text->data + text->size) : 0;
    read->tags = extend(text, length);
    read->tags_length = (uint16_t)length;
    return length <= UINT16_MAX ||
           FAIL(error, "the tags are longer than the limit of %d bytes; shorten them", UINT16_MAX);
}

bool parse_bam_reads(const BamReads *file, CutBamReads *cut, uint32_t count, ReadBatch *batch, Error *error) {
    const UmiSource *umis = &file->options->umis;
    batch->count = count;
    batch->text.size = batch->reads.size = 0;
    if (!buffer_reserve(&batch->reads, count * sizeof(Read), error) ||
        !buffer_reserve(&cut->records, FIELD_SLACK, error))
        return false;
    batch->reads.size = count * sizeof(Read);
    Read *reads = (Read *)batch->reads.data;
    const BamRead *origins = (const BamRead *)cut->reads.data;
    const char *record = cut->records.data;
    uint32_t mates = 0;
    for (uint32_t i = 0; i < count; i++, record += record_size(record)) {
        int to_mate = origins[i].to_mate;
        if (!parse_read(file, record, &cut->tags, &batch->text, &reads[i], error) ||
            (umis->place && to_mate <= 0 &&
             !tag_with_umi(umis, &batch->text, reads + i + to_mate, 1 - to_mate, NULL, error)))
            return fail_at_bam_read(file, record, origins[i].number, error);
        reads[i].to_mate = (int8_t)to_mate;
        mates += to_mate != 0;
    }
    batch->paired = mates == count && (count > 0 || file->options->interleaved);
    batch->mixed = mates > 0 && !batch->paired;
    return true;
}
