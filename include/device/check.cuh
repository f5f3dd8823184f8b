/* CUDA's status codes as the project's errors. */
#pragma once
#include <cuda_runtime.h>

#include "support/error.h"

/* `action` completes "GPU error while ...". */
MUST_CHECK static inline bool cuda_ok(cudaError_t status, const char *action, Error *error) {
    return status == cudaSuccess || FAIL(error, "GPU error while %s: %s", action, cudaGetErrorString(status));
}
