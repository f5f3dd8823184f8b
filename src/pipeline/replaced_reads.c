/* The file holds raw reads when the run has some of its opening reads and wouldn't write them again. The exception is a
 * selection of the run's reads, in their order and with others left out between them: other options wrote that. */
#include "replaced_reads.h"

#include <ctype.h>
#include <errno.h>
#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    ENOUGH_READS = 1000, /* in common, to decide before the run ends */
    MAX_STRIPES = 256,   /* of the opening, which then takes 50 MB */
    LINE_PIECE = 1024,   /* holds any name */
};

typedef struct {
    uint64_t name, bases; /* hashes */
    uint32_t number;      /* in the file, from 1; 0 in an empty entry */
    bool is_met, is_rewritten;
} OldRead;

struct ReplacedReads {
    const char *path;
    UnalignedWhen when;
    OldRead *table; /* by name, with linear probing, and at most half full */
    size_t table_size;
    uint32_t count, met, rewritten, last_met;
    bool has_mate_suffixes; /* a run strips them */
    bool is_in_gap, has_gaps, is_reordered, is_settled;
};

static uint64_t hash_more(uint64_t hash, const char *bytes, size_t size) {
    return crc64_ecma_refl(hash, (const unsigned char *)bytes, size);
}

static bool has_slash_suffix(const char *name, size_t length) {
    return length > 2 && name[length - 2] == '/' && isdigit((unsigned char)name[length - 1]);
}

/* The entry that has this name, or the empty one for it. Whatever may be a mate's suffix is left out on both sides. */
static OldRead *find_name(ReplacedReads *old, const char *name, size_t length) {
    while (has_slash_suffix(name, length) ||
           (length > 2 && strchr("._", name[length - 2]) && strchr("12", name[length - 1])))
        length -= 2;
    uint64_t hash = hash_more(0, name, length);
    size_t at = hash % old->table_size;
    while (old->table[at].number && old->table[at].name != hash)
        at = (at + 1) % old->table_size;
    old->table[at].name = hash;
    return &old->table[at];
}

typedef struct {
    char start[LINE_PIECE];
    uint64_t hash; /* of all but the newline */
} Line;

/* False at the end of the file. */
static bool read_line(gzFile file, Line *line) {
    char more[LINE_PIECE];
    line->hash = 0;
    for (char *piece = line->start; gzgets(file, piece, LINE_PIECE); piece = more) {
        size_t length = strcspn(piece, "\n");
        line->hash = hash_more(line->hash, piece, length);
        if (piece[length] || gzeof(file))
            return true;
    }
    return false;
}

/* False for what a run never writes: a comment other than tags, CRLF, a name after the +, or wrapped or blank lines. */
static bool read_opening(ReplacedReads *old, gzFile file) {
    Line header, bases, other;
    for (size_t i = 0; i < old->table_size / 2 && read_line(file, &header); i++) {
        const char *name = header.start + 1;
        if (*header.start != '@' && *header.start != '>')
            return false;
        size_t length = strcspn(name, " \t\r\n");
        if (name[length] == ' ' || name[length] == '\r')
            return false;
        if (!read_line(file, &bases))
            break;
        if (*header.start == '@' && read_line(file, &other) &&
            (strcmp(other.start, "+\n") != 0 || !read_line(file, &other)))
            return false;
        old->has_mate_suffixes = (i == 0 || old->has_mate_suffixes) && has_slash_suffix(name, length);
        OldRead *read = find_name(old, name, length);
        if (!read->number)
            *read = (OldRead){.name = read->name, .bases = bases.hash, .number = ++old->count};
    }
    return true;
}

static bool refuse(const ReplacedReads *old, const char *reason, Error *error) {
    return FAIL(error, "--unaligned would replace %.700s, which %s; name a new file after --unaligned, or add --force",
                old->path, reason);
}

static bool load(ReplacedReads *old, Error *error) {
    gzFile file = gzopen(old->path, "rbe");
    if (!file)
        return FAIL(error, "cannot read %.700s, which --unaligned would replace: %s", old->path, strerror(errno));
    bool may_be_output = read_opening(old, file);
    (void)gzclose(file);
    return may_be_output || refuse(old, "holds reads that no earlier run wrote", error);
}

ReplacedReads *replaced_reads_open(const char *path, Shard shard, UnalignedWhen when, Error *error) {
    ReplacedReads *old = allocate_zeroed(1, sizeof *old, error);
    if (!old)
        return NULL;
    old->path = path;
    old->when = when;
    /* The opening reaches to the end of this shard's first stripe. */
    old->table_size = 2 * (size_t)SHARD_STRIPE_READS * (size_t)min_int(shard.number + 1, MAX_STRIPES);
    old->table = allocate_zeroed(old->table_size, sizeof *old->table, error);
    if (!old->table || !load(old, error)) {
        replaced_reads_free(old);
        return NULL;
    }
    return old;
}

bool replaced_reads_finish(const ReplacedReads *old, Error *error) {
    return !old || old->rewritten == old->met || (old->has_gaps && !old->is_reordered && !old->has_mate_suffixes) ||
           refuse(old, "looks like raw reads: this run has its opening reads, and would not write them there", error);
}

static void meet(ReplacedReads *old, OldRead *read) {
    read->is_met = true;
    old->met++;
    old->has_gaps |= old->is_in_gap;
    old->is_reordered |= read->number < old->last_met;
    old->last_met = read->number;
}

bool replaced_reads_compare(ReplacedReads *old, const ReadBatch *batch, const BatchResults *results, Error *error) {
    for (uint32_t number = 0; old && !old->is_settled && number < batch->count; number++) {
        const Read *read = &batch_reads(batch)[number];
        const char *text = read_text(batch, read);
        OldRead *same = find_name(old, text + read->name, read->name_length);
        if (!same->number) {
            old->is_in_gap = old->met > 0;
            continue;
        }
        /* Out of order, names may repeat from lane to lane, and a later lane may yet rewrite a read. */
        if (!same->is_met && old->met >= ENOUGH_READS && !old->is_reordered) {
            old->is_settled = true;
            return replaced_reads_finish(old, error);
        }
        if (!same->is_met)
            meet(old, same);
        if (!same->is_rewritten && is_unaligned(batch, results, number, old->when) &&
            same->bases == hash_more(0, text + read->bases, read->length)) {
            same->is_rewritten = true;
            old->rewritten++;
        }
    }
    return true;
}

void replaced_reads_free(ReplacedReads *old) {
    if (!old)
        return;
    free(old->table);
    free(old);
}
