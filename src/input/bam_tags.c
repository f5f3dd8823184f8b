#include "bam_tags.h"

#include "batch/tag_walk.h"
#include "fields.h"

/* The SAM specification's tags of an alignment, and GATK's of its recalibration, the commonest first. */
#define STANDARD_TAGS "NM MD MC MQ AS XS PG SA OQ AM SM UQ PQ NH HI IH CC CP CG H0 H1 H2 OA OC OP TS BQ BI BD"

/* Aligners' and duplicate markers' own, by type, since XC:Z, XM:Z and XT:i hold barcodes, UMIs and adapters. */
#define NUMBER_TAGS "ms mc X0 X1 XC XE XF XG XM XN XO XQ YS DI DS cm s1 s2 de dv rl nn zd pa nM sd"
#define LETTER_TAGS "XT tp ts"
#define TEXT_TAGS "XA XB XR XG YD YC YS YT YF DT dt do ct cs"

static bool is_of_alignment(const char *record, const char *tag) {
    if (tag_is_among(tag, STANDARD_TAGS))
        return true;
    if (tag[2] != 'Z')
        return tag[2] != 'B' && tag[2] != 'H' && tag_is_among(tag, tag[2] == 'A' ? LETTER_TAGS : NUMBER_TAGS);
    /* Bismark's XM has its calls. */
    return tag_is_among(tag, TEXT_TAGS) || (tag_is_among(tag, "XM") && record_tag(record, "XG"));
}

static bool has_control_character(const char *text, const char *end) {
    bool found = false;
    for (; text < end; text++)
        found |= (uint8_t)*text < ' ';
    return found;
}

/* Both append a tag, and return its end, or NULL if SAM can't hold it. The first needs room for the rest of the record.
 */
static const char *append_text_tag(const char *tag, const char *end, Buffer *text) {
    const char opening[] = {'\t', tag[0], tag[1], ':', 'Z', ':'}, *value = tag + TAG_OPENING;
    size_t length =
        copy_printable(value, (size_t)(end - value), mempcpy(text->data + text->size, opening, sizeof opening));
    text->size += sizeof opening + length;
    return value + length < end && value[length] == '\0' && !has_control_character(tag, value) ? value + length + 1
                                                                                               : NULL;
}

/* htslib grows the buffer, which is malloc's as a kstring is. */
static const char *append_other_tag(const char *tag, const char *end, Buffer *text) {
    kstring_t line = {.l = text->size, .m = text->capacity, .s = text->data};
    size_t start = line.l + 1;
    const uint8_t *bytes = (const uint8_t *)tag;
    end = tag_end(tag, end);
    bool done = end && kputc('\t', &line) >= 0 &&
                sam_format_aux1(bytes, bytes[2], bytes + TAG_OPENING, (const uint8_t *)end, &line);
    *text = (Buffer){line.s, line.l, line.m};
    return done && !has_control_character(line.s + start, line.s + line.l) ? end : NULL;
}

bool append_read_tags(const char *record, bool is_aligned, unsigned groups, Buffer *text,
                      const char **original_qualities, Error *error) {
    for (const char *tag = record_tags(record), *end = record + record_size(record), *next; tag < end; tag = next) {
        size_t size = text->size, room = (size_t)(end - tag) + 2 * (size_t)FIELD_SLACK;
        if (size + room > text->capacity && !buffer_reserve(text, room, error))
            return false;
        if (end - tag <= TAG_OPENING || (is_aligned && is_of_alignment(record, tag)))
            next = tag_end(tag, end);
        else
            next = tag[2] == 'Z' ? append_text_tag(tag, end, text) : append_other_tag(tag, end, text);
        if (!next)
            return FAIL(error, "it has a tag that SAM can't hold; mend or remove the record");
        if (text->size > size && !tag_may_be_copied(tag, groups))
            text->size = size;
        if (is_aligned && memcmp(tag, "OQZ", TAG_OPENING) == 0)
            *original_qualities = tag + TAG_OPENING;
    }
    return true;
}
