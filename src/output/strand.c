#include "strand.h"

#include "put.h"

/* Sixteen bytes are a vector on every CPU that this runs on. */
typedef signed char Letters __attribute__((vector_size(16)));
typedef uint64_t Words __attribute__((vector_size(16)));
enum { STEP = sizeof(Letters) };

static Letters load_reversed(const char *bytes) {
    return (Letters)(Words){__builtin_bswap64(load_word(bytes + 8)), __builtin_bswap64(load_word(bytes))};
}

char *put_reversed(char *out, const char *bytes, int count) {
    if (count < STEP) {
        for (int i = 0; i < count; i++)
            out[i] = bytes[count - 1 - i];
        return out + count;
    }
    for (int done = 0; done < count; done += STEP) {
        int at = min_int(done, count - STEP); /* the last step overlaps the one before */
        Letters reversed = load_reversed(bytes + count - STEP - at);
        memcpy(out + at, &reversed, STEP);
    }
    return out + count;
}

/* False when there is a letter besides A, C, G, T and N. */
static bool complement_plain_letters(char *out, const char *letters, int count) {
    Letters others = {0};
    for (int done = 0; done < count; done += STEP) {
        int at = min_int(done, count - STEP);
        Letters some = load_reversed(letters + count - STEP - at);
        Letters weak = (some == 'A') | (some == 'T'), strong = (some == 'C') | (some == 'G');
        others |= ~(weak | strong | (some == 'N'));
        some ^= (weak & ('A' ^ 'T')) | (strong & ('C' ^ 'G'));
        memcpy(out + at, &some, STEP);
    }
    return (((Words)others)[0] | ((Words)others)[1]) == 0;
}

char *put_reverse_complement(char *out, const char *letters, int count) {
    static const char complements[] = "TVGHNNCDNNMNKNNNNYSAABWNRN"; /* of A to Z */
    if (count < STEP || !complement_plain_letters(out, letters, count))
        for (int i = 0; i < count; i++)
            out[i] = complements[letters[count - 1 - i] - 'A'];
    return out + count;
}
