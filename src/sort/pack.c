#include "pack.h"

#include "batch/bam_record.h"
#include "changes.h"
#include "support/portable.h"

typedef char Letters __attribute__((vector_size(PACK_SLACK)));

/* The sizes of a record's four sections. */
typedef struct {
    size_t front, bases, qualities, tags;
} Layout;

/* `record` needs only its core. */
static inline Layout layout_of(const char *record) {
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
    return (char)(count ? max_int(max_int(qualities[count / 4], qualities[count / 2]), qualities[count - count / 4 - 1])
                        : 0);
}

/* The bytes of SEQ that put_bases takes: an even number, without a last one that is half empty. */
static size_t paired_bytes(const Layout *layout) {
    return layout->qualities / 4 * 2;
}

/* A packed item is, in order:
 *
 *   an Opening
 *   the word's changes, the front's changes, and what lies past BASELINE_FRONT as it is
 *   the bases, at two bits each if they allow it
 *   the qualities' changes from the usual one
 *   the tags before the last BASELINE_BACK bytes as they are, and the changes of those bytes */
typedef struct {
    uint16_t size; /* of the packed item; its low bits, for a large one */
    uint8_t front : 7, has_plain_bases : 1;
    char usual_quality;
} Opening;
_Static_assert(BASELINE_FRONT < 1 << 7 && sizeof(Opening) == 4, "an opening holds the front's size");

#define FOR_ANY_CODES static inline __attribute__((always_inline))

FOR_ANY_CODES char *pack(Codes codes, const Baseline *baseline, uint64_t word, const char *record, char *start) {
    Layout layout = layout_of(record);
    size_t front = at_most(layout.front, BASELINE_FRONT), back = at_most(layout.tags, BASELINE_BACK);
    const uint64_t padded_word __attribute__((vector_size(PACK_SLACK))) = {word};
    char *out =
        codes.put_changes(start + sizeof(Opening), (const char *)&padded_word, sizeof word, baseline->word, true);
    out = codes.put_changes(out, record, front, baseline->front, true);
    out = put_verbatim(out, record + front, layout.front - front);

    const char *bases = record + layout.front, *qualities = bases + layout.bases, *tags = qualities + layout.qualities;
    size_t half = codes.put_bases(out, bases, paired_bytes(&layout) / 2) ? paired_bytes(&layout) / 2 : 0;
    out = put_verbatim(out + half, bases + 2 * half, layout.bases - 2 * half);
    const Letters usual = (Letters){0} + usual_quality(qualities, layout.qualities);
    out = codes.put_changes(out, qualities, layout.qualities, (const char *)&usual, false);

    out = put_verbatim(out, tags, layout.tags - back);
    out = codes.put_changes(out, tags + layout.tags - back, back, baseline->back + BASELINE_BACK - back, true);
    memcpy(start, &(Opening){(uint16_t)(out - start), (uint8_t)front, half > 0, usual[0]}, sizeof(Opening));
    return out;
}

/* The sections are restored in order, as each scribbles on the next. */
FOR_ANY_CODES const char *unpack(Codes codes, const Baseline *baseline, const char *start, ItemPart part, char *word) {
    Opening opening;
    memcpy(&opening, start, sizeof opening);
    char *record = word + sizeof(uint64_t);
    const char *in = codes.take_changes(start + sizeof opening, word, sizeof(uint64_t), baseline->word, true);
    in = codes.take_changes(in, record, part == ITEM_PLACE ? PACK_SLACK : opening.front, baseline->front, true);
    if (part == ITEM_PLACE)
        return start + opening.size;
    Layout layout = layout_of(record);
    size_t rest = layout.front - opening.front;
    in = take_verbatim(in, record + opening.front, part == ITEM_NAME ? at_most(rest, UINT8_MAX) : rest);
    if (part == ITEM_NAME)
        return start + opening.size;

    char *bases = record + layout.front, *qualities = bases + layout.bases, *tags = qualities + layout.qualities;
    size_t half = opening.has_plain_bases ? paired_bytes(&layout) / 2 : 0;
    codes.take_bases(in, bases, half);
    in = take_verbatim(in + half, bases + 2 * half, layout.bases - 2 * half);
    const Letters usual = (Letters){0} + opening.usual_quality;
    in = codes.take_changes(in, qualities, layout.qualities, (const char *)&usual, false);

    size_t back = at_most(layout.tags, BASELINE_BACK);
    in = take_verbatim(in, tags, layout.tags - back);
    return codes.take_changes(in, tags + layout.tags - back, back, baseline->back + BASELINE_BACK - back, true);
}

bool pack_uses_vbmi2;

#ifdef __x86_64__
__attribute__((constructor)) static void detect_vbmi2(void) {
    __builtin_cpu_init();
    pack_uses_vbmi2 = cpu_has_avx512() && __builtin_cpu_supports("avx512vbmi2");
}

AVX2_CODE __attribute__((flatten)) static char *pack_with_avx2(const Baseline *baseline, uint64_t word,
                                                               const char *record, char *out) {
    return pack(AVX2_CODES, baseline, word, record, out);
}

VBMI2_CODE __attribute__((flatten)) static char *pack_with_vbmi2(const Baseline *baseline, uint64_t word,
                                                                 const char *record, char *out) {
    return pack(VBMI2_CODES, baseline, word, record, out);
}

AVX2_CODE __attribute__((flatten)) static const char *unpack_with_avx2(const Baseline *baseline, const char *packed,
                                                                       ItemPart part, char *out) {
    return unpack(AVX2_CODES, baseline, packed, part, out);
}

VBMI2_CODE __attribute__((flatten)) static const char *unpack_with_vbmi2(const Baseline *baseline, const char *packed,
                                                                         ItemPart part, char *out) {
    return unpack(VBMI2_CODES, baseline, packed, part, out);
}
#endif

static char *pack_plainly(const Baseline *baseline, uint64_t word, const char *record, char *out) {
    return pack(PLAIN_CODES, baseline, word, record, out);
}

static const char *unpack_plainly(const Baseline *baseline, const char *packed, ItemPart part, char *out) {
    return unpack(PLAIN_CODES, baseline, packed, part, out);
}

char *pack_item(const Baseline *baseline, uint64_t word, const char *record, char *out) {
    return AVX2_OR(pack_uses_vbmi2 ? pack_with_vbmi2 : pack_with_avx2, pack_plainly)(baseline, word, record, out);
}

const char *unpack_item(const Baseline *baseline, const char *packed, ItemPart part, char *out) {
    return AVX2_OR(pack_uses_vbmi2 ? unpack_with_vbmi2 : unpack_with_avx2, unpack_plainly)(baseline, packed, part, out);
}

void unpack_items(const Baseline *baseline, const char *packed, char *out, size_t size) {
    for (const char *end = out + size; out < end; out += sizeof(uint64_t) + record_size(out + sizeof(uint64_t)))
        packed = unpack_item(baseline, packed, ITEM_WHOLE, out);
}
