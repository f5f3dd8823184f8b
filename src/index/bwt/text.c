#include "text.h"

#include "index/conversion.h"
#include "support/parallel.h"

enum { PIECE_WORDS = 1 << 16 }; /* a thread's share at a time */

/* The members are the marks of a Wichmann ruler, which measures every distance up to its length of 546: that is over
 * half the period, so every difference occurs (Colbourn and Ling's construction, with r = 6). */
void cover_fill(Cover *cover) {
    static const struct {
        int gap, times;
    } ruler[] = {{1, 6}, {7, 1}, {13, 6}, {27, 13}, {14, 7}, {1, 6}};
    int marks[COVER_SIZE] = {0}, count = 1;
    for (size_t i = 0; i < sizeof ruler / sizeof *ruler; i++)
        for (int j = 0; j < ruler[i].times; j++, count++)
            marks[count] = marks[count - 1] + ruler[i].gap;
    *cover = (Cover){0};
    for (int i = 0; i < COVER_SIZE; i++) {
        cover->members[marks[i] / WORD_BASES] |= 1U << marks[i] % WORD_BASES;
        cover->slot[marks[i]] = (uint8_t)i;
        for (int j = 0; j < COVER_SIZE; j++)
            cover->meeting[(marks[j] - marks[i] + COVER_PERIOD) % COVER_PERIOD] = (uint16_t)marks[i];
    }
}

/* Moves bit i to bit 2i. */
static uint64_t spread_bits(uint32_t half) {
    uint64_t bits = half;
    bits = (bits | bits << 16) & 0x0000ffff0000ffff;
    bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits << 2) & 0x3333333333333333;
    return (bits | bits << 1) & 0x5555555555555555;
}

typedef struct {
    const BaseWord *planes;
    uint64_t *words;
    size_t strand_words;
    Conversion conversion;
} Packer;

static bool pack_piece(void *context, size_t item, int thread, Error *error) {
    (void)thread, (void)error;
    const Packer *packer = context;
    for (size_t i = item * PIECE_WORDS; i < (item + 1) * PIECE_WORDS && i < packer->strand_words; i++) {
        BaseWord top = converted_word(packer->conversion, packer->planes[i / 2]);
        BaseWord bottom = converted_word(conversion_on_strand(packer->conversion, true), packer->planes[i / 2]);
        size_t shift = i % 2 * WORD_BASES;
        uint64_t low = spread_bits((uint32_t)(top.low >> shift));
        packer->words[i] = reverse_bits(low << 1 | spread_bits((uint32_t)(top.high >> shift)));
        packer->words[2 * packer->strand_words - 1 - i] = ~(spread_bits((uint32_t)(bottom.high >> shift)) << 1 | low);
    }
    return true;
}

bool text_pack(Pages *words, const Genome *genome, bool bisulfite, int threads, Error *error) {
    Text text = {.length = 2 * (uint64_t)genome->length};
    if (!pages_reserve(words, text_bytes(&text), error))
        return false;
    Packer packer = {genome->words.data, words->data, (size_t)genome->length / WORD_BASES,
                     bisulfite ? CONVERSION_C_TO_T : CONVERSION_NONE};
    return parallel_for(threads, packer.strand_words / PIECE_WORDS + 1, pack_piece, &packer, error);
}
