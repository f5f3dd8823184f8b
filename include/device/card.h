/* Finding GPUs. Cards are numbered as CUDA numbers them, after CUDA_VISIBLE_DEVICES. */
#pragma once
#include <stddef.h>

#include "support/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    char name[256];
    size_t free_bytes, total_bytes; /* of a card that shares the host's memory, the part that it may take is free */
} CardInfo;

/* What this build has for cards. Zeroed in a build without CUDA. */
typedef struct {
    int cuda_version;         /* 13000 for 13.0 */
    const int *architectures; /* rising; 750 for compute capability 7.5 */
    int architecture_count;
} CardCode;

/* Needs no driver. */
CardCode card_code(void);

/* At least one on success. The message tells a build without CUDA, no card and an old driver apart. */
MUST_CHECK bool card_count(int *count, Error *error);

/* Whether the machine shows this process a card, usable or not. */
bool card_is_present(void);

/* The driver makes this for the first card. It shows one even where the driver's library is missing, as in a container
 * that was started without it. */
#define FIRST_CARD_FILE "/dev/nvidia0"

/* Starts CUDA on the card. Fails for a bad number, and for a card that this build has no code for. */
MUST_CHECK bool card_open(int card, CardInfo *info, Error *error);

#ifdef __cplusplus
}
#endif
