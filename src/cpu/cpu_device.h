/* The CPU as a Device: every call does its work before it returns. */
#pragma once
#include "device.h"
#include "engine.h"

/* The inner loops, compiled for one instruction set. */
typedef struct {
    const char *name;
    int dp_lanes;
    void (*run)(Stage stage, const Work *work, uint32_t first, uint32_t end);
    void (*fill_grid)(const Work *work);
} VectorCode;

/* The widest that this CPU has, or the one that the options force. NULL when it lacks that. */
MUST_CHECK const VectorCode *vector_code_choose(const EngineOptions *options, Error *error);

typedef struct {
    Device device;
    const VectorCode *code;
    int threads;
} CpuDevice;

/* More than one thread is for building q-groups only: the other stages' lists aren't atomic on the CPU. */
CpuDevice cpu_device(const VectorCode *code, int threads);

/* Device.sort, with room for `count` keys in `scratch`. */
void sort_keys(const uint64_t *keys, uint64_t *sorted, uint32_t count, uint64_t *scratch);
