#include "pack.h"

#include "batch/bam_record.h"
#include "changes.h"
#include "support/portable.h"

/* The sizes of a record's four sections. */
typedef struct {
    size_t front, bases, qualities, tags;
} Layout;

/* `record` needs only its core. */
static Layout layout_of(const char *record) {
    BamCore core = record_core(record);
    Layout layout = {sizeof core + core.name_size + core.cigar_length * sizeof(uint32_t), (core.length + 1) / 2,
                     core.length, 0};
    layout.tags = record_size(record) - layout.front - layout.bases - layout.qualities;
    return layout;
}

static size_t at_most(size_t size, size_t limit) {
    return size < limit ? size : limit;
}

void baseline_init(Baseline *baseline, uint64_t word, const char *record) {
    Layout layout = layout_of(record);
    size_t back = at_most(layout.tags, BASELINE_BACK);
    *baseline = (Baseline){0};
    memcpy(baseline->word, &word, sizeof word);
    memcpy(baseline->front, record, at_most(layout.front, BASELINE_FRONT));
    memcpy(baseline->back + BASELINE_BACK - back, record + record_size(record) - back, back);
}

/* The count is nearly always 0, or a few. */
static char *put_verbatim(char *out, const char *bytes, size_t count) {
    if (count <= PACK_SLACK)
        memcpy(out, bytes, PACK_SLACK);
    else
        memcpy(out, bytes, count);
    return out + count;
}

static const char *take_verbatim(const char *in, char *bytes, size_t count) {
    put_verbatim(bytes, in, count);
    return in + count;
}

/* The highest quality is usually the commonest too. */
static char usual_quality(const char *qualities, size_t count) {
    return (char)max_int(max_int(qualities[count / 4], qualities[count / 2]), qualities[count - count / 4 - 1]);
}

/* The bytes of SEQ that put_bases takes: an even number, without a last one that is half empty. */
static size_t paired_bytes(const Layout *layout) {
    return layout->qualities / 4 * 2;
}

/* A packed record is, in order:
 *
 *   the size of the front, in a byte
 *   the word's changes, the front's changes, and what lies past BASELINE_FRONT as it is
 *   a byte that says whether the bases take two bits each, and then the bases
 *   the usual quality, and the qualities' changes from it
 *   the tags before the last BASELINE_BACK bytes as they are, and the changes of those bytes */
char *pack_item(const Baseline *baseline, uint64_t word, const char *record, char *out) {
    Layout layout = layout_of(record);
    size_t front = at_most(layout.front, BASELINE_FRONT), back = at_most(layout.tags, BASELINE_BACK);
    char padded_word[PACK_SLACK] = {0};
    memcpy(padded_word, &word, sizeof word);
    *out++ = (char)front;
    out = put_changes(out, padded_word, sizeof word, baseline->word, true);
    out = put_changes(out, record, front, baseline->front, true);
    out = put_verbatim(out, record + front, layout.front - front);

    const char *bases = record + layout.front, *qualities = bases + layout.bases, *tags = qualities + layout.qualities;
    size_t two_bit_bytes = put_bases(out + 1, bases, paired_bytes(&layout)) ? paired_bytes(&layout) : 0;
    *out = (char)(two_bit_bytes > 0);
    out = put_verbatim(out + 1 + two_bit_bytes / 2, bases + two_bit_bytes, layout.bases - two_bit_bytes);
    char usual[PACK_SLACK];
    memset(usual, *out++ = layout.qualities ? usual_quality(qualities, layout.qualities) : '\0', sizeof usual);
    out = put_changes(out, qualities, layout.qualities, usual, false);

    out = put_verbatim(out, tags, layout.tags - back);
    return put_changes(out, tags + layout.tags - back, back, baseline->back + BASELINE_BACK - back, true);
}

/* The sections are restored in order, as each scribbles on the next. */
static const char *unpack_item(const Baseline *baseline, const char *in, char *word) {
    char *record = word + sizeof(uint64_t);
    size_t front = (uint8_t)*in++;
    in = take_changes(in, word, sizeof(uint64_t), baseline->word, true);
    in = take_changes(in, record, front, baseline->front, true);
    Layout layout = layout_of(record);
    in = take_verbatim(in, record + front, layout.front - front);

    char *bases = record + layout.front, *qualities = bases + layout.bases, *tags = qualities + layout.qualities;
    size_t two_bit_bytes = *in++ ? paired_bytes(&layout) : 0;
    take_bases(in, bases, two_bit_bytes);
    in = take_verbatim(in + two_bit_bytes / 2, bases + two_bit_bytes, layout.bases - two_bit_bytes);
    char usual[PACK_SLACK];
    memset(usual, *in++, sizeof usual);
    in = take_changes(in, qualities, layout.qualities, usual, false);

    size_t back = at_most(layout.tags, BASELINE_BACK);
    in = take_verbatim(in, tags, layout.tags - back);
    return take_changes(in, tags + layout.tags - back, back, baseline->back + BASELINE_BACK - back, true);
}

void unpack_items(const Baseline *baseline, const char *packed, char *out, size_t size) {
    for (const char *end = out + size; out < end; out += sizeof(uint64_t) + record_size(out + sizeof(uint64_t)))
        packed = unpack_item(baseline, packed, out);
}
