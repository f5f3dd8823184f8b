/* Every tag that the formatter writes, in the order of a record. */
#pragma once

/* A run writes the usual tags, and the other groups on request. A read's own tags of those names are not copied. */
enum { TAGS_USUAL = 1, TAGS_READ_GROUP = 2, TAGS_BISULFITE = 4, TAGS_RNA = 8, TAGS_MATE_SCORE = 16 };

/* TAGS(names, group, the function in output/format/written_tags.h that writes them where they apply) */
// clang-format off
#define FOR_EACH_TAG(TAGS) \
    TAGS("NM MD",       TAGS_USUAL,      emit_difference_tags) \
    TAGS("MC MQ",       TAGS_USUAL,      emit_mate_tags) \
    TAGS("AS",          TAGS_USUAL,      emit_score_tag) \
    TAGS("NH HI",       TAGS_RNA,        emit_place_tags) \
    TAGS("XS",          TAGS_USUAL,      emit_rival_or_strand_tag) \
    TAGS("YD YC XR XG", TAGS_BISULFITE,  emit_conversion_tags) \
    TAGS("ZT",          TAGS_USUAL,      emit_tail_tag) \
    TAGS("RG",          TAGS_READ_GROUP, emit_read_group_tag) \
    TAGS("SA",          TAGS_USUAL,      emit_parts_tag) \
    TAGS("XA",          TAGS_USUAL,      emit_alternatives_tag) \
    TAGS("",            0,               emit_copied_tags) \
    TAGS("ms",          TAGS_MATE_SCORE, emit_mate_score_tag)
// clang-format on
