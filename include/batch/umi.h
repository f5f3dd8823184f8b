/* UMIs as text, in the form of the RX tag: upper-case bases, with a hyphen between parts. */
#pragma once
#include <stddef.h>

enum { MAX_UMI_LENGTH = 42 }; /* with its hyphens: 128 bits hold as many at three bits each */

typedef struct {
    size_t length; /* 0 for none */
    char letters[MAX_UMI_LENGTH + 1];
} UmiText;

/* What errors say that a UMI is. */
#define UMI_FORM "at most 42 characters: A, C, G, T or N, with - or + between parts"

/* Takes lower case too, and + or _ between parts. Any other text gives no UMI. */
UmiText umi_from_text(const char *text, size_t length);

/* Turns the + or _ between parts into hyphens, since fgbio swaps a dual UMI's halves only at those. */
void umi_join_by_hyphens(char *text, size_t length);

/* From the end of a read name: after a colon, as Illumina's converters write it, or after an underscore, as UMI-tools
 * does. It takes all parts. If Illumina's comment was joined to the name, it looks before that, since the comment ends
 * in the sample's index. */
UmiText umi_from_name(const char *name, size_t length);
