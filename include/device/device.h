/* What the engine needs of a processor. The CPU and a GPU each supply it, and the engine's steps are written once.
 *
 * Calls queue work in order, and may return before it is done. A failure is kept until `poll` or `wait` reports it. */
#pragma once
#include "align/stage_list.h"
#include "align/work.h"
#include "support/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Device Device;

struct Device {
    int dp_lanes;                   /* tasks that share a vector, or a packed word */
    size_t dp_bytes;                /* the grid that suits one DP pass: what a cache holds, or what fills a card */
    int (*dp_rows)(int max_length); /* a matrix's rows, padding included */

    void (*run)(Device *device, Stage stage, const Work *work, uint32_t count);
    void (*fill_grid)(Device *device, const Work *work);

    /* Enough for scanning or sorting `count` items. */
    size_t (*scratch_bytes)(uint32_t count);

    /* An exclusive prefix sum of `count` values in place, which leaves the total in one more. */
    void (*scan)(Device *device, uint32_t *values, uint32_t count, void *scratch);

    /* The keys must already be in order by their bits from KEY_READ_SHIFT up. Bits outside [first_bit, end_bit) need
     * not be compared. */
    void (*sort)(Device *device, const uint64_t *keys, uint64_t *sorted, uint32_t count, int first_bit, int end_bit,
                 void *scratch);

    /* Either side may be host memory. */
    void (*copy)(Device *device, void *to, const void *from, size_t bytes);
    void (*zero)(Device *device, void *memory, size_t bytes);

    bool (*poll)(Device *device, bool *idle, Error *error);
    bool (*wait)(Device *device, Error *error);

    /* At once, not queued. `release` accepts NULL. */
    void *(*allocate)(Device *device, size_t bytes, Error *error);
    void (*release)(Device *device, void *memory);
};

/* One stream of a card. With `profile`, it waits for each kernel and times it. The caller owns the result. */
MUST_CHECK Device *gpu_device_new(int card, bool profile, Error *error);
void gpu_device_log_profile(const Device *device);

/* Waits for what is queued. Accepts NULL. */
void gpu_device_free(Device *device);

/* Lets cards copy to and from host memory at full speed. Memory that can't be pinned still works, and draws one
 * warning. Unpin it before freeing or moving it; that accepts NULL. */
void pin_memory(void *memory, size_t bytes);
void unpin_memory(void *memory);

#ifdef __cplusplus
}
#endif
