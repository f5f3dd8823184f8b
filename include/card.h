/* Finding GPUs. Cards are numbered as CUDA numbers them, after CUDA_VISIBLE_DEVICES. */
#pragma once
#include <stddef.h>

#include "error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    char name[256];
    size_t free_bytes, total_bytes;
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

/* Starts CUDA on the card. Fails for a bad number, and for a card that this build has no code for. */
MUST_CHECK bool card_open(int card, CardInfo *info, Error *error);

#ifdef __cplusplus
}
#endif
