#include "template.h"

#include "batch/tag_walk.h"
#include "molecule_ids.h"

enum { MAX_ADDED_BYTES = 2 * TAG_OPENING + MAX_UMI_LENGTH + 1 + MOLECULE_TAG_SIZE };

/* The first of its reads' RX tags, or NULL. */
static const uint8_t *template_umi_tag(const Template *template) {
    const uint8_t *tag = record_tag(template->reads[0], "RX");
    return tag || !template->reads[1] ? tag : record_tag(template->reads[1], "RX");
}

bool template_umi(const Template *template, bool is_in_name, UmiText *umi, Error *error) {
    const char *name = record_name(template->start);
    if (is_in_name) {
        *umi = umi_from_name(name, strlen(name));
        return umi->length > 0 || FAIL(error,
                                       "the name '%s' has no UMI at its end that can't be a sample's index (" UMI_FORM
                                       "); if it is in RX, use --umi tag",
                                       name);
    }
    const char *tag = (const char *)template_umi_tag(template);
    if (!tag || *tag != 'Z')
        return FAIL(error, "the read '%s' has no RX:Z: tag; align it with --umi, or use --umi name", name);
    *umi = umi_from_text(tag + 1, strlen(tag + 1));
    return umi->length > 0 ||
           FAIL(error, "the read '%s' has RX:Z:%.200s, which is not a UMI (" UMI_FORM "); mend or remove it", name,
                tag + 1);
}

static void set_text_tag(char *record, const char name[2], const char *text) {
    if (text)
        memcpy(record_set_tag(record, name, 'Z', strlen(text) + 1), text, strlen(text) + 1);
}

/* A direct run has RX before ms. */
static void move_mate_score_last(char *record) {
    const uint8_t *tag = record_tag(record, "ms");
    int32_t score;
    if (!tag || *tag != 'i')
        return;
    memcpy(&score, tag + 1, sizeof score);
    memcpy(record_set_tag(record, "ms", 'i', sizeof score), &score, sizeof score);
}

bool append_tagged(const Template *template, TemplateTags tags, Buffer *out, Error *error) {
    for (const char *record = template->start; record < template->end; record += record_size(record)) {
        if (!buffer_reserve(out, record_size(record) + MAX_ADDED_BYTES + RECORD_SLACK, error))
            return false;
        char *copy = memcpy(out->data + out->size, record, record_size(record));
        set_text_tag(copy, "RX", tags.umi);
        if (tags.umi)
            move_mate_score_last(copy);
        char *own_umi = tags.umi ? NULL : (char *)record_tag(copy, "RX");
        if (own_umi && *own_umi == 'Z')
            umi_join_by_hyphens(own_umi + 1, strlen(own_umi + 1));
        set_text_tag(copy, "MI", tags.molecule);
        out->size += record_size(copy);
    }
    return true;
}
