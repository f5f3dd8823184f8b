#include "bam_tags.h"

#include "batch/tag_walk.h"

/* The SAM specification's tags of an alignment, and those that follow its strand, the commonest first. */
#define STANDARD_TAGS "NM MD MC MQ AS XS PG SA OQ AM SM UQ PQ NH HI IH CC CP CG H0 H1 H2 OA OC OP TS BQ BI BD E2 U2"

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

/* htslib grows the buffer, which is malloc's as a kstring is. */
static bool append_tag(const char *tag, const char *end, Buffer *text) {
    kstring_t line = {.l = text->size, .m = text->capacity, .s = text->data};
    size_t start = line.l + 1;
    const uint8_t *bytes = (const uint8_t *)tag;
    bool done = kputc('\t', &line) >= 0;
    if (tag[2] == 'Z')
        done = done && kputsn((char[]){tag[0], tag[1], ':', 'Z', ':'}, strlen("XX:Z:"), &line) >= 0 &&
               kputsn(tag + TAG_OPENING, (size_t)(end - tag) - TAG_OPENING - 1, &line) >= 0;
    else
        done = done && sam_format_aux1(bytes, bytes[2], bytes + TAG_OPENING, (const uint8_t *)end, &line);
    *text = (Buffer){line.s, line.l, line.m};
    return done && !has_control_character(line.s + start, line.s + line.l);
}

bool format_read_tags(const char *record, bool is_aligned, Buffer *text, const char **original_qualities,
                      Error *error) {
    text->size = 0;
    for (const char *tag = record_tags(record), *end = record + record_size(record), *next; tag < end; tag = next) {
        next = tag_end(tag, end);
        if (!next || !((is_aligned && is_of_alignment(record, tag)) || append_tag(tag, next, text)))
            return FAIL(error, "it has a tag that SAM can't hold; mend or remove the record");
        if (is_aligned && memcmp(tag, "OQZ", TAG_OPENING) == 0)
            *original_qualities = tag + TAG_OPENING;
    }
    return true;
}
