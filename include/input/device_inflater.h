/* Inflaters that run inflate_stages.h on a device, and are lent to the streams that read gzip. */
#pragma once
#include <pthread.h>

#include "support/stream/card_inflater.h"

enum { MAX_DEVICE_INFLATERS = 32, NO_CARD = -1 };

typedef struct {
    int card; /* with NO_CARD, the CPU runs the stages, which serves only to test them */
    bool is_timed, takes_small_files;
    size_t piece_bytes; /* 0 for the most; it is brought within what the lists allow */
    int streams;        /* that share them */
} DeviceInflaterOptions;

/* Zeroed, it lends none, and can be closed. */
typedef struct {
    CardLender lender;
    DeviceInflaterOptions options;
    pthread_mutex_t lock; /* guards the rest, and changes to what the lender has available */
    CardInflater *returned[MAX_DEVICE_INFLATERS];
    int returned_count;
} DeviceInflaters;

/* Of the card's memory, for each. */
size_t device_inflater_bytes(void);

/* Once, though streams may be using the lender. Each is made when it is first borrowed, so plain input costs nothing.
 * If the card has no room by then, the host goes on inflating. */
void device_inflaters_offer(DeviceInflaters *inflaters, int count, DeviceInflaterOptions options);

/* After the streams are closed. */
void device_inflaters_close(DeviceInflaters *inflaters);
