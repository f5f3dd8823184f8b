#include "tag_columns.h"

#include "batch/tag_walk.h"
#include "support/portable.h"

#define TAG_KEY(first, second, type) ((uint8_t)(first) << 16 | (uint8_t)(second) << 8 | (uint8_t)(type))

enum { ROOT = 0, NO_NODE = 0 };

/* Stands for the tags on the way from the root to it. */
typedef struct {
    int32_t key, column;
    int32_t parent, first_child, next_sibling;
    int32_t line; /* -1 until a record's tags end here */
} Node;

static Node *node_at(const TagColumns *tags, int32_t number) {
    return (Node *)tags->tree.data + number;
}

static bool find_column(TagColumns *tags, int32_t key, int32_t *number, Error *error) {
    for (*number = 0; *number < tags->count; ++*number)
        if (tag_column(tags, *number)->key == key)
            return true;
    if (tags->columns.size == (size_t)tags->count * sizeof(TagColumn) &&
        !buffer_append(&tags->columns, &(TagColumn){0}, sizeof(TagColumn), error))
        return false;
    tag_column(tags, tags->count++)->key = key;
    return true;
}

/* Moves `*at` on by a tag. A new child comes last, so the usual ones are met first. */
static inline bool descend(TagColumns *tags, int32_t *at, int32_t key, Error *error) {
    int32_t parent = *at, *link = &node_at(tags, parent)->first_child;
    while (*link != NO_NODE && node_at(tags, *link)->key != key)
        link = &node_at(tags, *link)->next_sibling;
    if ((*at = *link) != NO_NODE)
        return true;
    *at = *link = (int32_t)(tags->tree.size / sizeof(Node));
    Node child = {.key = key, .parent = parent, .line = -1};
    return find_column(tags, key, &child.column, error) && buffer_append(&tags->tree, &child, sizeof child, error);
}

static void add_line(TagColumns *tags, int32_t last) {
    size_t size = 1;
    for (int32_t at = last; at != ROOT; at = node_at(tags, at)->parent)
        size += TAG_OPENING;
    node_at(tags, last)->line = tags->lines++;
    if (!column_has_room(&tags->dictionary, size))
        return;
    tags->dictionary.bytes.size += size;
    char *out = column_end(&tags->dictionary);
    *--out = '\0';
    for (int32_t at = last; at != ROOT; at = node_at(tags, at)->parent)
        for (int i = 0; i < TAG_OPENING; i++)
            *--out = (char)(node_at(tags, at)->key >> 8 * i);
}

/* As tag_end, but a text with TAG_TEXT_END in it is malformed. Most texts are too short for memchr to pay. */
static inline const char *value_end(const char *tag, const char *end) {
    if (end - tag <= TAG_OPENING || (tag[2] != 'Z' && tag[2] != 'H'))
        return end - tag > TAG_OPENING && tag[2] == 'C' ? tag + TAG_OPENING + 1 : tag_end(tag, end);
    const char *at = tag + TAG_OPENING;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        uint64_t low_bytes = (word - (TAG_TEXT_END + 1) * EVERY_BYTE) & ~word & 0x80 * EVERY_BYTE;
        if (low_bytes) {
            at += lowest_bit(low_bytes) / 8;
            break;
        }
    }
    while (at < end && *at && *at != TAG_TEXT_END)
        at++;
    return at < end && !*at ? at + 1 : NULL;
}

static inline void add_value(Column *column, char type, const char *value, size_t size) {
    if (size == 1 && type != 'Z' && type != 'H') {
        add_byte(column, *value);
        return;
    }
    if (type == 'B')
        add_number(column, (int32_t)size);
    add_bytes(column, value, size);
    if (type == 'Z' || type == 'H')
        add_byte(column, TAG_TEXT_END);
}

static inline bool is_implied(const ImpliedTags *implied, int32_t key, const char *value, size_t size) {
    if (key == TAG_KEY('M', 'D', 'Z'))
        return implied->are_known && size == implied->differences_size &&
               memcmp(value, implied->differences, size) == 0;
    return key >> 8 == TAG_KEY('N', 'M', 0) >> 8 && implied->are_known &&
           (value[-1] == 'C'
                ? (uint8_t)*value == implied->distance
                : strchr("csSiI", value[-1]) && bam_aux2i((const uint8_t *)value - 1) == implied->distance);
}

static inline int32_t read_group_number(TagColumns *tags, const ReadGroupNumbers *numbers, const char *id,
                                        size_t length) {
    HeaderField last = tags->last_group.id;
    if (!last.text || (size_t)last.length != length || memcmp(last.text, id, length) != 0)
        tags->last_group = find_read_group(numbers, id, length);
    return tags->last_group.number;
}

bool add_tags(TagColumns *tags, const char *record, const ImpliedTags *implied, const ReadGroupNumbers *read_groups,
              int32_t *read_group, int32_t *line, Error *error) {
    if (tags->tree.size == 0 && !buffer_append(&tags->tree, &(Node){.line = -1}, sizeof(Node), error))
        return false;
    int32_t at = ROOT;
    for (const char *tag = record_tags(record), *end = record + record_size(record), *next; tag < end; tag = next) {
        if (!(next = value_end(tag, end)) || !tag[0] || !tag[1])
            return FAIL(error, "a tag of the read %s is malformed or holds a tab, so CRAM can't store it; write BAM",
                        record_name(record));
        const char *value = tag + TAG_OPENING;
        size_t size = (size_t)(next - value);
        int32_t key = TAG_KEY(tag[0], tag[1], tag[2]);
        if (is_implied(implied, key, value, size) ||
            (key == TAG_KEY('R', 'G', 'Z') && *read_group < 0 &&
             (*read_group = read_group_number(tags, read_groups, value, size - 1)) >= 0))
            continue;
        if (!descend(tags, &at, key, error))
            return false;
        add_value(&tag_column(tags, node_at(tags, at)->column)->values, tag[2], value, size);
    }
    if (node_at(tags, at)->line < 0)
        add_line(tags, at);
    *line = node_at(tags, at)->line;
    return true;
}

bool tag_columns_check(const TagColumns *tags, Error *error) {
    for (int i = 0; i < tags->count; i++)
        if (!column_check(&tag_column(tags, i)->values, error))
            return false;
    return column_check(&tags->dictionary, error);
}

void tag_columns_clear(TagColumns *tags) {
    for (int i = 0; i < tags->count; i++)
        tag_column(tags, i)->values.bytes.size = 0;
    tags->count = tags->lines = 0;
    tags->dictionary.bytes.size = tags->tree.size = 0;
}

void tag_columns_free(TagColumns *tags) {
    for (size_t i = 0; i < tags->columns.size / sizeof(TagColumn); i++)
        buffer_free(&tag_column(tags, (int)i)->values.bytes);
    buffer_free(&tags->columns);
    buffer_free(&tags->dictionary.bytes);
    buffer_free(&tags->tree);
}
