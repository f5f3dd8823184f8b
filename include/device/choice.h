/* Which cards a command uses, if any. */
#pragma once
#include <stddef.h>

#include "device/card.h"

enum { MAX_CARDS = 32 };

typedef struct {
    enum { DEVICE_AUTO, DEVICE_GPU, DEVICE_CPU } kind;
    bool all_cards;
    int cards[MAX_CARDS]; /* a card may be listed more than once */
    int card_count;       /* 0: the first usable card */
    size_t gpu_memory;    /* a cap in bytes on each listed card, or 0 */
} DeviceOptions;

typedef struct {
    int cards[MAX_CARDS];
    int card_count; /* 0: the CPU does everything */
} Devices;

/* Starts CUDA on the chosen cards, and logs the choice. Only DEVICE_AUTO falls back to the CPU. */
MUST_CHECK bool devices_open(const DeviceOptions *options, int threads, Devices *devices, Error *error);
