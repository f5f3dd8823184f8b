/* One interface to a processor: the CPU, or one stream of a card. Code that is written against it runs on either.
 *
 * Calls queue work in order, and may return before it is done. A failure is kept until `poll` or `wait` reports it. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "device/keyed_item.h"
#include "support/pages.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The instruction sets that the CPU's inner loops are compiled for, in the order of --vectors. */
typedef enum { VECTORS_AUTO, VECTORS_PORTABLE, VECTORS_AVX2, VECTORS_AVX512 } VectorSet;

bool cpu_has_vectors(VectorSet set);
const char *vector_set_name(VectorSet set);

/* Work on independent items, compiled for one kind of device. On the CPU, `run` is a loop over the items from `first`
 * to before `end`. On a GPU, it launches a kernel for all of them on `stream`. */
typedef struct {
    const char *name;
    void (*run)(const void *arguments, uint32_t first, uint32_t end, void *stream);
} Kernel;

enum { MAX_TIMED_KERNELS = 64 };

typedef struct {
    const char *name; /* NULL past the last */
    double seconds, items;
} KernelTime;

typedef struct Device Device;

struct Device {
    bool is_gpu;
    VectorSet vectors; /* the CPU's; never VECTORS_AUTO */
    bool is_timed;     /* it waits for each kernel, and fills `times` */
    KernelTime times[MAX_TIMED_KERNELS];

    void (*run)(Device *device, const Kernel *kernel, const void *arguments, uint32_t count);

    /* Enough for scanning or sorting `count` items. */
    size_t (*scratch_bytes)(uint32_t count);

    /* An exclusive prefix sum of `count` values in place, which leaves the total in one more. */
    void (*scan)(Device *device, uint32_t *values, uint32_t count, void *scratch);

    /* The keys must already be in order by their bits from `group_bit` up. Bits outside [first_bit, end_bit) need not
     * be compared. */
    void (*sort)(Device *device, const uint64_t *keys, uint64_t *sorted, uint32_t count, int first_bit, int group_bit,
                 int end_bit, void *scratch);

    /* In place. The order of items with equal keys must never reach a record. */
    size_t (*item_scratch_bytes)(uint32_t count);
    void (*sort_items)(Device *device, KeyedItem *items, uint32_t count, void *scratch);

    /* Either side may be host memory. */
    void (*copy)(Device *device, void *to, const void *from, size_t bytes);
    void (*zero)(Device *device, void *memory, size_t bytes);

    bool (*poll)(Device *device, bool *idle, Error *error);
    bool (*wait)(Device *device, Error *error);

    /* At once, not queued. `release` accepts NULL. */
    void *(*allocate)(Device *device, size_t bytes, Error *error);
    void (*release)(Device *device, void *memory);

    void (*free)(Device *device);
};

/* The caller owns the results. On the CPU, every call does its work before it returns, and VECTORS_AUTO is the widest
 * set. Several threads take a kernel's items in runs of CPU_ITEMS_A_TURN, and nothing is atomic between them. */
enum { CPU_ITEMS_A_TURN = 1 << 16 };
MUST_CHECK Device *cpu_device_new(VectorSet vectors, int threads, bool is_timed, Error *error);
MUST_CHECK Device *gpu_device_new(int card, bool is_timed, Error *error);

/* For a CPU thread that waits on a card between other work. Its kernels go first, and its `wait` sleeps. */
MUST_CHECK Device *gpu_worker_device_new(int card, bool is_timed, Error *error);

/* Waits for what is queued. Accepts NULL. */
void device_free(Device *device);

/* CUDA takes memory for a kernel's code and stack only when it first runs. This runs it on no items, so that a lack of
 * memory shows while the work can still go to the CPU. */
void device_load_kernel(Device *device, const Kernel *kernel, const void *arguments);

/* Host memory that the device copies at full speed. It is slow to get, so each thread should get its own, once it has
 * work. The second function accepts zeroed pages. */
MUST_CHECK bool device_pin_pages(const Device *device, Pages *pages, size_t bytes, Error *error);
void device_free_pinned(const Device *device, Pages *pages);

void device_add_time(Device *device, const char *name, double seconds, double items);
void device_log_times(const Device *device);

/* Lets cards copy to and from host memory at full speed. Memory that can't be pinned still works, and draws one
 * warning. Unpin it before freeing or moving it; that accepts NULL. */
void pin_memory(void *memory, size_t bytes);
void unpin_memory(void *memory);

/* The address of something that kernels/ defines. A build without CUDA opens no card, so its NULL is never used. */
#ifdef WITH_CUDA
#define GPU_CODE(symbol) (&(symbol))
#else
#define GPU_CODE(symbol) ((__typeof__(symbol) *)NULL)
#endif

/* A concern's kernels stand in a table, which kernels/ defines as NAME_gpu, and its simd folder as NAME_portable,
 * NAME_avx2 and NAME_avx512. */
#define DECLARE_CODE(Type, name) extern const Type name##_gpu, name##_portable, name##_avx2, name##_avx512
#ifdef __x86_64__
#define CPU_CODE(set, name)                                                                                            \
    ((set) == VECTORS_AVX512 ? &name##_avx512 : (set) == VECTORS_AVX2 ? &name##_avx2 : &name##_portable)
#else
#define CPU_CODE(set, name) (&name##_portable)
#endif
#define CODE_FOR(device, name) ((device)->is_gpu ? GPU_CODE(name##_gpu) : CPU_CODE((device)->vectors, name))

#ifdef __cplusplus
}
#endif
