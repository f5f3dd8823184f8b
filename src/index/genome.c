#include "genome.h"

#include <htslib/hts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/log.h"
#include "support/parallel.h"

enum { PIECE_WORDS = 1 << 16 }; /* a thread's share at a time; letter runs end at its edges, so it is in the format */

typedef struct {
    Buffer runs;
    int64_t bad_position; /* of the first letter that is no nucleotide code, or 0 */
    bool has_uracil;
} Piece;

typedef struct {
    Genome *genome;
    const Fasta *fasta;
    size_t word_count;
    Piece *pieces;
} Packer;

/* Packs 64 letters, eight at a time. Returns false, and means nothing, unless all are A, C, G or T. */
static bool pack_plain_word(const char *letters, BaseWord *word) {
    uint64_t wrong = 0;
    *word = (BaseWord){0};
    for (int i = 0; i < 64; i += 8) {
        uint64_t bytes;
        memcpy(&bytes, letters + i, 8);
        uint64_t high = bytes >> 2 & EVERY_BYTE, low = (bytes >> 1 & EVERY_BYTE) ^ high;
        wrong |= bytes ^ spell_bases(low, high);
        word->low |= gather_plane(low, 0) << i;
        word->high |= gather_plane(high, 0) << i;
    }
    return wrong == 0;
}

static bool note_rare_letter(Piece *piece, int64_t position, char letter, Error *error) {
    if (!strchr("RYSWKMBDHVX", letter)) {
        piece->bad_position = piece->bad_position ? piece->bad_position : position;
        return true;
    }
    if (piece->runs.size > 0) {
        LetterRun *last = (LetterRun *)(piece->runs.data + piece->runs.size) - 1;
        if (last->letter == letter && last->start + last->length == position) {
            last->length++;
            return true;
        }
    }
    LetterRun run = {position, 1, letter};
    return buffer_append(&piece->runs, &run, sizeof run, error);
}

static bool pack_mixed_word(const Fasta *fasta, Piece *piece, size_t index, BaseWord *word, Error *error) {
    char *letters = fasta->letters.data;
    *word = (BaseWord){0};
    for (int bit = 0; bit < 64; bit++) {
        int64_t position = (int64_t)index * 64 + bit;
        bool in_contig = position >= REFERENCE_MARGIN && position < fasta->end;
        if (in_contig && letters[position] == 'U') {
            letters[position] = 'T';
            piece->has_uracil = true;
        }
        char letter = (char)(in_contig ? letters[position] : 'N');
        bool plain = letter == 'A' || letter == 'C' || letter == 'G' || letter == 'T';
        word->low |= (uint64_t)(letter == 'C' || letter == 'T') << bit;
        word->high |= (uint64_t)(letter == 'G' || letter == 'T') << bit;
        word->ambiguous |= (uint64_t)!plain << bit;
        if (!plain && letter != 'N' && !note_rare_letter(piece, position, letter, error))
            return false;
    }
    uint64_t opening = index == 0 ? low_bits(OPENING_T_RUN) : 0;
    word->low |= (mix64(2 * index + 1) | opening) & word->ambiguous;
    word->high |= (mix64(2 * index + 2) | opening) & word->ambiguous;
    return true;
}

static bool pack_piece(void *context, size_t item, int thread, Error *error) {
    (void)thread;
    const Packer *packer = context;
    const Fasta *fasta = packer->fasta;
    BaseWord *words = packer->genome->words.data;
    for (size_t i = item * PIECE_WORDS; i < (item + 1) * PIECE_WORDS && i < packer->word_count; i++) {
        int64_t position = (int64_t)i * 64;
        bool in_contigs = position >= REFERENCE_MARGIN && position + 64 <= fasta->end;
        if (!(in_contigs && pack_plain_word((const char *)fasta->letters.data + position, &words[i])) &&
            !pack_mixed_word(fasta, &packer->pieces[item], i, &words[i], error))
            return false;
    }
    return true;
}

static bool refuse_letter(const Fasta *fasta, int64_t position, Error *error) {
    const Contig *contig = (const Contig *)fasta->contigs.data;
    const char *name = fasta->names.data;
    for (; contig->start + contig->length <= position; contig++)
        name += strlen(name) + 1;
    return FAIL(error,
                "%s, contig '%.100s', base %" PRId64 ": '%c' is not a nucleotide code; give DNA, not protein, and "
                "check that every name line starts with '>'",
                fasta->path, name, position - contig->start + 1, ((const char *)fasta->letters.data)[position]);
}

static bool pack_words(Packer *packer, int threads, Error *error) {
    size_t count = (packer->word_count + PIECE_WORDS - 1) / PIECE_WORDS;
    packer->pieces = allocate_zeroed(count, sizeof(Piece), error);
    if (!packer->pieces)
        return false;
    bool ok = parallel_for(threads, count, pack_piece, packer, error), has_uracil = false;
    for (size_t i = 0; i < count; i++) {
        Piece *piece = &packer->pieces[i];
        ok = ok && (piece->bad_position == 0 || refuse_letter(packer->fasta, piece->bad_position, error)) &&
             buffer_append(&packer->genome->runs, piece->runs.data, piece->runs.size, error);
        has_uracil |= piece->has_uracil;
        buffer_free(&piece->runs);
    }
    free(packer->pieces);
    if (ok && has_uracil)
        log_warning("%s: U is read as T, in MD tags and M5 digests too", packer->fasta->path);
    return ok;
}

static bool digest_contig(void *context, size_t item, int thread, Error *error) {
    (void)thread;
    const Packer *packer = context;
    const Contig *contig = (const Contig *)packer->fasta->contigs.data + item;
    hts_md5_context *md5 = hts_md5_init();
    if (!md5)
        return FAIL(error, "out of host memory while reading %s; free some", packer->fasta->path);
    hts_md5_update(md5, (const char *)packer->fasta->letters.data + contig->start, (unsigned long)contig->length);
    hts_md5_final(packer->genome->digests + item * MD5_BYTES, md5);
    hts_md5_destroy(md5);
    return true;
}

bool genome_pack(Genome *genome, Fasta *fasta, int threads, Error *error) {
    *genome = (Genome){.length = length_with_margin(fasta->end)};
    Packer packer = {.genome = genome, .fasta = fasta, .word_count = (size_t)genome->length / 64 + 1};
    return pages_reserve(&genome->words, packer.word_count * sizeof(BaseWord), error) &&
           pack_words(&packer, threads, error);
}

bool genome_digest(Genome *genome, const Fasta *fasta, int threads, Error *error) {
    size_t contigs = fasta->contigs.size / sizeof(Contig);
    genome->digests = allocate_zeroed(contigs, MD5_BYTES, error);
    Packer packer = {.genome = genome, .fasta = fasta};
    return genome->digests && parallel_for(threads, contigs, digest_contig, &packer, error);
}

void genome_free(Genome *genome) {
    pages_free(&genome->words);
    buffer_free(&genome->runs);
    free(genome->digests);
    genome->digests = NULL;
}
