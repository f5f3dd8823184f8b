#include "umi_tags.h"

#include <ctype.h>
#include <string.h>

#include "batch/text_tags.h"
#include "batch/umi.h"

enum {
    TAG_START = sizeof "\tRX:Z:" - 1,
    /* Three tags. Only a sample barcode can be long. */
    MAX_NEW_TAGS = 3 * TAG_START + 2 * MAX_UMI_LENGTH + 2 * MAX_SEGMENTS * (MAX_READ_LENGTH + 1),
};

/* A fragment's, each after a tab. */
typedef struct {
    size_t length;
    char text[MAX_NEW_TAGS];
} NewTags;

static void add_text(NewTags *tags, const char *text, size_t length) {
    memcpy(tags->text + tags->length, text, length);
    tags->length += length;
}

/* A tag of the bases, or the qualities, of all segments of one kind. A read that ends early is filled up with N. */
static void add_segments(NewTags *tags, const char *start, int kind, bool of_qualities, const ReadStructure *structures,
                         const char *text, const Read *reads, int count) {
    size_t before = tags->length;
    for (int i = 0; i < count; i++) {
        const char *letters = text + (of_qualities ? reads[i].qualities : reads[i].bases);
        size_t at = 0;
        for (const ReadSegment *segment = structures[i].segments; segment->kind; at += segment++->length) {
            if (segment->kind != kind)
                continue;
            bool is_first = tags->length == before;
            add_text(tags, is_first ? start : of_qualities ? " " : "-", is_first ? TAG_START : 1);
            for (size_t base = at; base < at + segment->length; base++) {
                char letter = (char)(base < reads[i].length ? letters[base] : of_qualities ? '!' : 'N');
                bool is_known = of_qualities || letter == 'A' || letter == 'C' || letter == 'G' || letter == 'T';
                tags->text[tags->length++] = (char)(is_known ? letter : 'N');
            }
        }
    }
}

static void add_barcodes(NewTags *tags, const ReadStructure *structures, const char *text, const Read *reads,
                         int count) {
    add_segments(tags, "\tRX:Z:", 'M', false, structures, text, reads, count);
    if (reads[0].qualities != NO_QUALITIES && reads[count - 1].qualities != NO_QUALITIES)
        add_segments(tags, "\tQX:Z:", 'M', true, structures, text, reads, count);
    add_segments(tags, "\tBC:Z:", 'B', false, structures, text, reads, count);
}

static void keep_template(const ReadStructure *structure, Read *read) {
    const ReadSegment *segment = structure->segments;
    size_t start = 0;
    for (; segment->kind != 'T'; segment++)
        start += segment->length;
    start = min_size(start, read->length);
    read->bases += (uint32_t)start;
    read->qualities += read->qualities == NO_QUALITIES ? 0 : (uint32_t)start;
    read->length =
        (uint32_t)min_size(read->length - start, segment->length == REST_OF_READ ? SIZE_MAX : segment->length);
}

static bool take_from_bases(const UmiSource *source, const char *text, Read *reads, int count, NewTags *tags,
                            Error *error) {
    if (count > source->structure_count)
        return FAIL(error, "this is a pair, and --umi has one read structure; add read 2's after a comma, such as +T");
    add_barcodes(tags, source->structures, text, reads, count);
    for (int i = 0; i < count; i++)
        keep_template(&source->structures[i], &reads[i]);
    return (tags->length > 0 && tags->text[1] == 'R') ||
           FAIL(error, "this is a single read, and --umi puts the UMI in read 2; align it by itself");
}

/* Read 1's bases from its adapter's start on are taken as a read of their own. Without an adapter, that one is empty.
 */
static bool take_from_adapter(const UmiSource *source, const char *text, const Read *read, NewTags *tags) {
    BaseWord words[MAX_READ_LENGTH / 64 + 1];
    int length = (int)min_size(read->length, MAX_READ_LENGTH);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = (BaseWord){0, 0, UINT64_MAX};
    for (int i = 0; i < length; i++) {
        char letter = text[read->bases + (uint32_t)i];
        uint64_t bit = (uint64_t)1 << i % 64;
        words[i / 64].low |= letter == 'C' || letter == 'T' ? bit : 0;
        words[i / 64].high |= letter == 'G' || letter == 'T' ? bit : 0;
        words[i / 64].ambiguous ^= letter == 'A' || letter == 'C' || letter == 'G' || letter == 'T' ? bit : 0;
    }
    AdapterMatch match = find_adapter(&source->adapter, (PackedRead){words, length}, source->adapter.min_bases, true);
    int start = match.start - source->adapter.items[0].lead;
    ReadStructure structure = source->structures[0];
    ReadSegment *plain = &structure.segments[structure.segments[0].kind == 'M'];
    plain->length = (uint16_t)(plain->length + (plain->kind ? match.gap : 0));
    Read rest = *read;
    rest.length = 0;
    if (match.bits > 0 && start >= 0) {
        rest.bases += (uint32_t)start;
        rest.qualities += read->qualities == NO_QUALITIES ? 0 : (uint32_t)start;
        rest.length = read->length - (uint32_t)start;
    }
    add_barcodes(tags, &structure, text, &rest, 1);
    return true;
}

static bool take_from_name(const char *text, const Read *read, NewTags *tags, Error *error) {
    UmiText umi = umi_from_name(text + read->name, read->name_length);
    add_text(tags, "\tRX:Z:", TAG_START);
    add_text(tags, umi.letters, umi.length);
    return umi.length > 0 || FAIL(error,
                                  "the name '%.*s' has no UMI at its end that can't be a sample's index (" UMI_FORM
                                  "); tell --umi where the UMIs are",
                                  read->name_length, text + read->name);
}

static bool take_from_file(const char *text, const Read *read, const Read *umi_read, NewTags *tags, Error *error) {
    const char *name = text + umi_read->name, *suffix = name + read->name_length;
    bool has_suffix =
        umi_read->name_length == read->name_length + 2 && strchr("/._", suffix[0]) && isdigit((unsigned char)suffix[1]);
    if ((umi_read->name_length != read->name_length && !has_suffix) ||
        memcmp(name, text + read->name, read->name_length) != 0)
        return FAIL(error, "'%.*s' is not the UMI of '%.*s'; the file must hold a UMI for each read, in the same order",
                    (int)min_size(umi_read->name_length, MAX_NAME_LENGTH), name, read->name_length, text + read->name);
    if (umi_read->length == 0 || umi_read->length > MAX_UMI_LENGTH)
        return FAIL(error, "there are %u bases, and a UMI has 1 to %d; check that this is the file of UMIs",
                    (unsigned)umi_read->length, MAX_UMI_LENGTH);
    add_barcodes(tags, &(ReadStructure){{{'M', (uint16_t)umi_read->length}}}, text, umi_read, 1);
    return true;
}

/* As in the sort, read 1's counts if both mates have one. Parts are left joined by hyphens, as SAM recommends. */
static bool check_tags(char *text, const Read *reads, int count, Error *error) {
    bool has_umi = false;
    for (const Read *read = reads; read < reads + count; read++) {
        char *tag = memmem(text + read->tags, read->tags_length, "\tRX:Z:", TAG_START);
        if (!tag)
            continue;
        size_t length = (size_t)(end_of_tag(tag, text + read->tags + read->tags_length) - tag) - TAG_START;
        if (!has_umi && umi_from_text(tag + TAG_START, length).length == 0)
            return FAIL(error, "RX:Z:%.*s is not a UMI (" UMI_FORM "); mend or remove the record",
                        (int)min_size(length, MAX_NAME_LENGTH), tag + TAG_START);
        umi_join_by_hyphens(tag + TAG_START, length);
        has_umi = true;
    }
    return has_umi ||
           FAIL(error, "there is no RX:Z: tag; add -C if FASTQ comments have it, or tell --umi where the UMIs are");
}

/* The new tags replace any of their names. An old QX goes with its RX. */
static bool join_tags(Buffer *text, Read *read, const NewTags *tags, Error *error) {
    size_t room = read->tags_length + tags->length + READ_TEXT_SLACK;
    if (text->size + room >= UINT32_MAX)
        return FAIL(error, "one batch of reads takes over 4 GiB; lower --batch-size");
    if (!buffer_reserve(text, room, error))
        return false;
    char *start = text->data + text->size, *out = start;
    for (const char *tag = text->data + read->tags, *end = tag + read->tags_length, *next; tag < end; tag = next) {
        next = end_of_tag(tag, end);
        if (memcmp(tag, "\tQX", 3) != 0 && !memmem(tags->text, tags->length, tag, 3))
            out = mempcpy(out, tag, (size_t)(next - tag));
    }
    size_t length = (size_t)((char *)mempcpy(out, tags->text, tags->length) - start);
    read->tags = (uint32_t)text->size;
    read->tags_length = (uint16_t)length;
    text->size += length;
    return length <= UINT16_MAX || FAIL(error, "the tags leave no room for the UMI; shorten them");
}

bool tag_with_umi(const UmiSource *source, Buffer *text, Read *reads, int count, const Read *umi_read, Error *error) {
    if (source->place == UMI_IN_TAG)
        return check_tags(text->data, reads, count, error);
    NewTags tags;
    tags.length = 0;
    bool done = source->place == UMI_IN_NAME      ? take_from_name(text->data, reads, &tags, error)
                : source->place == UMI_IN_FILE    ? take_from_file(text->data, reads, umi_read, &tags, error)
                : source->place == UMI_IN_ADAPTER ? take_from_adapter(source, text->data, reads, &tags)
                                                  : take_from_bases(source, text->data, reads, count, &tags, error);
    for (int i = 0; done && i < count; i++)
        done = join_tags(text, &reads[i], &tags, error);
    return done;
}
