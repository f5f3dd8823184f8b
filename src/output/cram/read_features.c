#include "read_features.h"

#include "../put.h"
#include "batch/record_bases.h"
#include "support/avx2.h"
#include "support/limits.h"

enum { WORD_BASES = 64, WORD_BYTES = WORD_BASES / 2 };

/* A transition has one code whatever the reference's base, and so has each kind of transversion. */
static int substitution_code(int reference, int own) {
    if (reference == BASE_N)
        return own;
    return own == BASE_N ? 3 : (reference ^ own) - 1;
}

void substitution_matrix(uint8_t matrix[SUBSTITUTION_MATRIX_BYTES]) {
    for (int reference = BASE_A; reference <= BASE_N; reference++) {
        matrix[reference] = 0;
        for (int own = BASE_A; own <= BASE_N; own++)
            if (own != reference)
                matrix[reference] = (uint8_t)(matrix[reference] << 2 | substitution_code(reference, own));
    }
}

#ifdef __x86_64__
/* Returns how many words it has made. What it reads past the bases lies in the qualities. */
AVX2_CODE static int pack_vectors(BaseWord *words, const uint8_t *codes, int length) {
    int count = 0;
    for (; length >= WORD_BYTES && count * WORD_BASES < length; count++)
        words[count] = pack_code_vector(codes + count * WORD_BYTES);
    return count;
}
#endif

/* Into the reference's form, with the further word that bases_from reads. */
static void pack_read(BaseWord *words, const uint8_t *codes, int length) {
    int count = AVX2_OR(pack_vectors(words, codes, length), 0);
    for (; count * WORD_BASES < length; count++)
        words[count] = pack_codes(codes + count * WORD_BYTES, min_int(WORD_BASES, length - count * WORD_BASES));
    words[count] = (BaseWord){0};
}

/* One read's way along its CIGAR. */
typedef struct {
    Column *series;
    const Index *index;
    const BaseWord *reference, *read;
    const uint8_t *codes, *qualities; /* NULL when SEQ is * */
    int64_t position;                 /* on the Reference */
    int offset;                       /* in the read */
    int count, last_feature;          /* the second is its place in the read, from 1 */

    ImpliedTags *implied;
    char *differences; /* MD's end */
    int matched;       /* since the last of those */
} Walk;

static inline void start_feature(Walk *walk, char code, int offset) {
    add_byte(&walk->series[SERIES_FEATURE_CODE], code);
    add_number(&walk->series[SERIES_FEATURE_POSITION], offset + 1 - walk->last_feature);
    walk->last_feature = offset + 1;
    walk->count++;
}

/* Where MD's next `count` letters go, after the number of matches. NULL once it is too long to be worth checking. */
static inline char *continue_differences(Walk *walk, int matched, int count) {
    ImpliedTags *implied = walk->implied;
    if (walk->differences + count > implied->differences + MAX_IMPLIED_DIFFERENCES)
        implied->are_known = false;
    if (!implied->are_known)
        return NULL;
    char *letters = put_unsigned(walk->differences, (uint32_t)matched);
    walk->differences = letters + count;
    return letters;
}

/* Readers differ on whether such letters count as edits, so NM and MD are stored. */
static void add_ambiguous(Walk *walk, int offset, int64_t position) {
    char own = seq_nt16_str[bam_seqi(walk->codes, offset)], reference;
    index_letters(walk->index, position, 1, &reference);
    walk->implied->are_known = false;
    if (own == reference)
        return;
    if (reference == 'N' && base_at(walk->read, offset) != BASE_N) {
        start_feature(walk, 'X', offset);
        add_byte(&walk->series[SERIES_SUBSTITUTION], substitution_code(BASE_N, base_at(walk->read, offset)));
    } else {
        start_feature(walk, 'B', offset);
        add_byte(&walk->series[SERIES_BASE], own);
        add_byte(&walk->series[SERIES_QUALITY], walk->qualities[offset]);
    }
}

static inline void add_mismatch(Walk *walk, int step) {
    int offset = walk->offset + step, code = bam_seqi(walk->codes, offset), own = base_of_code(code);
    int reference = base_at(walk->reference, walk->position + step);
    if (reference == BASE_N || (own == BASE_N && seq_nt16_str[code] != 'N')) {
        add_ambiguous(walk, offset, walk->position + step);
        return;
    }
    start_feature(walk, 'X', offset);
    add_byte(&walk->series[SERIES_SUBSTITUTION], substitution_code(reference, own));
    char *letter = continue_differences(walk, walk->matched + step, 1);
    if (letter)
        *letter = "ACGT"[reference];
    walk->matched = -step - 1; /* the whole stretch is added at its end */
    walk->implied->distance++;
}

static inline void add_aligned(Walk *walk, int length) {
    for (int done = 0; done < length; done += WORD_BASES) {
        BaseWord own = walk->offset ? bases_from(walk->read, walk->offset + done) : walk->read[done / WORD_BASES];
        BaseWord other = bases_from(walk->reference, walk->position + done);
        uint64_t differs = (own.low ^ other.low) | (own.high ^ other.high) | own.ambiguous | other.ambiguous;
        for (differs &= low_bits(min_int(length - done, WORD_BASES)); differs; differs &= differs - 1)
            add_mismatch(walk, done + lowest_bit(differs));
    }
    walk->matched += length;
}

/* `codes` is NULL for unknown bases. */
static void add_letters(Column *column, const uint8_t *codes, int offset, int count) {
    if (!column_has_room(column, (size_t)count))
        return;
    char *out = column_end(column);
    int odd = offset % 2;
    if (codes && odd)
        *out = seq_nt16_str[bam_seqi(codes, offset)];
    if (codes)
        decode_bases(codes + (offset + odd) / 2, (size_t)(count - odd), false, out + odd);
    else
        memset(out, 'N', (size_t)count);
    column->bytes.size += (size_t)count;
}

static void add_unaligned(Walk *walk, char code, Series series, int length) {
    start_feature(walk, code, walk->offset);
    add_letters(&walk->series[series], walk->codes, walk->offset, length);
    if (series != SERIES_BASE)
        add_byte(&walk->series[series], '\0');
}

static void add_length(Walk *walk, char code, Series series, int length) {
    start_feature(walk, code, walk->offset);
    add_number(&walk->series[series], length);
}

static void add_deletion(Walk *walk, int length) {
    add_length(walk, 'D', SERIES_DELETION, length);
    char *letters = continue_differences(walk, walk->matched, 1 + length);
    if (letters)
        index_letters(walk->index, walk->position, (size_t)length, put_char(letters, '^'));
    walk->matched = 0;
}

static inline void add_operation(Walk *walk, int kind, int length) {
    int type = bam_cigar_type(kind);
    if (type == 3 && walk->codes)
        add_aligned(walk, length);
    else if (kind == BAM_CSOFT_CLIP)
        add_unaligned(walk, 'S', SERIES_SOFT_CLIP, length);
    else if (kind == BAM_CINS)
        add_unaligned(walk, length == 1 ? 'i' : 'I', length == 1 ? SERIES_BASE : SERIES_INSERTION, length);
    else if (kind == BAM_CDEL)
        add_deletion(walk, length);
    else if (kind == BAM_CREF_SKIP)
        add_length(walk, 'N', SERIES_SKIP, length);
    else if (kind == BAM_CHARD_CLIP)
        add_length(walk, 'H', SERIES_HARD_CLIP, length);
    else if (kind == BAM_CPAD)
        add_length(walk, 'P', SERIES_PADDING, length);
    walk->implied->distance += kind == BAM_CINS || kind == BAM_CDEL ? length : 0;
    walk->offset += type & 1 ? length : 0;
    walk->position += type & 2 ? length : 0;
}

void add_features(Columns *columns, const char *record, Features *features) {
    BamCore core = record_core(record);
    const uint8_t *qualities = record_qualities(record), *codes = record_codes(record);
    ImpliedTags *implied = &features->implied;
    implied->are_known = !(core.flags & BAM_FUNMAP) && core.length > 0;
    implied->distance = 0;
    if (core.flags & BAM_FUNMAP) {
        add_letters(&columns->series[SERIES_BASE], codes, 0, (int)core.length);
        features->read_length = (int32_t)core.length;
        features->span = 0;
        return;
    }
    const Reference *reference = index_reference(columns->index);
    int64_t start = reference->contigs[core.place.contig].start + core.place.position;
    BaseWord read[MAX_READ_LENGTH / WORD_BASES + 1];
    pack_read(read, codes, (int)core.length);
    Walk walk = {.series = columns->series,
                 .index = columns->index,
                 .reference = reference->words,
                 .read = read,
                 .codes = core.length ? codes : NULL,
                 .qualities = qualities,
                 .position = start,
                 .implied = implied,
                 .differences = implied->differences};
    for (int i = 0; i < core.cigar_length; i++) {
        uint32_t operation = record_operation(record, i);
        if (bam_cigar_oplen(operation) > 0)
            add_operation(&walk, bam_cigar_op(operation), (int)bam_cigar_oplen(operation));
    }
    char *end = continue_differences(&walk, walk.matched, 1);
    if (end)
        *end = '\0';
    implied->differences_size = (size_t)(walk.differences - implied->differences);
    add_number(&columns->series[SERIES_FEATURE_COUNT], walk.count);
    add_number(&columns->series[SERIES_MAPQ], core.mapq);
    features->read_length = walk.offset;
    features->span = (int32_t)(walk.position - start);
}
