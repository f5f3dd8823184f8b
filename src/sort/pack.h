/* Shrinks BAM records one at a time, about as far as LZ4 does a block of them, in half the time.
 *
 * A record keeps only the bytes that differ from a model's, and a bit a byte to say which. The model is a record of the
 * same pile, so much of the place, the name and the tags agree. Qualities are held against the record's usual one, and
 * bases take two bits. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
    SQUEEZE_SLACK = 32, /* each routine may read and scribble this far past the model, the input and the output */
    MODEL_FRONT = 96,
    MODEL_BACK = 64,
};

typedef struct {
    char word[sizeof(uint64_t)]; /* what a pile keeps before a record: its serial number */
    char front[MODEL_FRONT];     /* the head, the name and the CIGAR */
    char back[MODEL_BACK];       /* the end of the tags, as the first ones vary more in length */
} Model;

void model_init(Model *model, uint64_t word, const char *record);

/* The most that a record of this size and its word can take. */
static inline size_t squeezed_bound(size_t size) {
    return size + size / 8 + 16;
}

/* Returns the end of the output. */
char *squeeze(const Model *model, uint64_t word, const char *record, char *out);

/* Restores words and records, each after its word, until they fill `size` bytes. */
void unsqueeze(const Model *model, const char *squeezed, char *out, size_t size);
