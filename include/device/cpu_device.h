/* The CPU as a Device: every call does its work before it returns. */
#pragma once
#include "device/device.h"
#include "device/vector_set.h"

/* The inner loops, compiled for one instruction set. */
typedef struct {
    const char *name;
    int dp_lanes;
    void (*run)(Stage stage, const Work *work, uint32_t first, uint32_t end);
    void (*fill_grid)(const Work *work);
} VectorCode;

/* VECTORS_AUTO is the widest that this CPU has. NULL when it lacks the set. */
const VectorCode *vector_code_for(VectorSet wanted);

typedef struct {
    Device device;
    const VectorCode *code;
    int threads;
} CpuDevice;

/* More than one thread is for building q-groups only: the other stages' lists aren't atomic on the CPU. */
CpuDevice cpu_device(const VectorCode *code, int threads);

/* Device.sort, with room for `count` keys in `scratch`. */
void sort_keys(const uint64_t *keys, uint64_t *sorted, uint32_t count, uint64_t *scratch);
