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

/* At least one on success. The message tells a build without CUDA, no card and an old driver apart. */
MUST_CHECK bool card_count(int *count, Error *error);

/* Starts CUDA on the card. Fails for a bad number, and for a card that this build has no code for. */
MUST_CHECK bool card_open(int card, CardInfo *info, Error *error);

#ifdef __cplusplus
}
#endif
