/* Turns a function of one item into a Kernel's launch on a GPU. */
#pragma once
#include <cuda_runtime.h>

#include "device/device.h"

/* Small, because a block keeps its place on the card until its slowest item is done. */
enum { BLOCK_THREADS = 64 };

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type, a name and a statement
/* Defines NAME_launch, which gives `threads` threads to each item. `call` may use `arguments` and `item`. */
#define DEFINE_LAUNCH(name, Arguments, threads, arguments, call)                                                       \
    __global__ void __launch_bounds__(BLOCK_THREADS)                                                                   \
        name##_kernel(const __grid_constant__ Arguments given, uint32_t count) {                                       \
        Arguments *arguments = const_cast<Arguments *>(&given); /* only what it points to is written */                \
        uint32_t item = blockIdx.x * (BLOCK_THREADS / (threads)) + threadIdx.x / (threads);                            \
        if (item < count)                                                                                              \
            call;                                                                                                      \
    }                                                                                                                  \
    static void name##_launch(const void *given, uint32_t, uint32_t count, void *stream) {                             \
        constexpr uint32_t items = BLOCK_THREADS / (threads);                                                          \
        name##_kernel<<<count ? (count + items - 1) / items : 1, BLOCK_THREADS, 0,                                     \
                        static_cast<cudaStream_t>(stream)>>>(*static_cast<const Arguments *>(given), count);           \
    }
// NOLINTEND(bugprone-macro-parentheses)
