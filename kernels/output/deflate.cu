/* deflate/block.h with a CUDA block for each BGZF block. */
#include "output/gpu_deflater.h"

#include <cstdlib>

#include "device/check.cuh"
#include "output/deflate/block.h"

/* The size travels in the slack, so that one copy brings both. */
struct PlainBlock {
    uint32_t words[INPUT_WORDS - 1];
    int size;
};

struct HostBlocks {
    PlainBlock plain[GPU_DEFLATER_BLOCKS];
    alignas(uint4) uint64_t bgzf[GPU_DEFLATER_BLOCKS][OUTPUT_WORDS];
};

/* The halves share one stream, and so take turns with these. */
struct CardBlocks {
    PlainBlock plain[GPU_DEFLATER_HALF];
    DeflateScratch scratch[GPU_DEFLATER_HALF];
};
static_assert(sizeof(CardBlocks) <= GPU_DEFLATER_BYTES, "the header states the memory");

struct GpuDeflater {
    int card;
    cudaStream_t stream;
    cudaEvent_t done[2];
    HostBlocks *host;
    CardBlocks *blocks;
};

/* Writes its result straight to the host, so that only the bytes used cross the bus. */
__global__ void __launch_bounds__(DEFLATE_THREADS, 4) deflate_kernel(CardBlocks *blocks, HostBlocks *host, int first) {
    __shared__ DeflateShared shared;
    const PlainBlock *plain = &blocks->plain[blockIdx.x];
    DeflateScratch *scratch = &blocks->scratch[blockIdx.x];
    int size = deflate_in_parallel({plain->words, plain->size}, scratch, &shared);
    uint4 *bgzf = (uint4 *)host->bgzf[first + blockIdx.x];
    for (int i = (int)threadIdx.x; i * (int)sizeof *bgzf < size; i += DEFLATE_THREADS)
        bgzf[i] = __ldcg((const uint4 *)scratch->output + i);
}

static void close_deflater(GpuDeflater *deflater) {
    if (!deflater)
        return;
    (void)cudaFree(deflater->blocks);
    (void)cudaFreeHost(deflater->host);
    for (cudaEvent_t done : deflater->done)
        if (done)
            (void)cudaEventDestroy(done);
    if (deflater->stream)
        (void)cudaStreamDestroy(deflater->stream);
    free(deflater);
}

static GpuBlock find_block(const GpuDeflater *deflater, int number) {
    HostBlocks *host = deflater->host;
    return {(char *)host->plain[number].words, &host->plain[number].size, (const char *)host->bgzf[number]};
}

static bool start_half(GpuDeflater *deflater, int half, int count, Error *error) {
    const char *action = "compressing the output";
    const int first = half * GPU_DEFLATER_HALF;
    if (!cuda_ok(cudaSetDevice(deflater->card), action, error) ||
        !cuda_ok(cudaMemcpyAsync(deflater->blocks->plain, &deflater->host->plain[first], count * sizeof(PlainBlock),
                                 cudaMemcpyHostToDevice, deflater->stream),
                 action, error))
        return false;
    deflate_kernel<<<count, DEFLATE_THREADS, 0, deflater->stream>>>(deflater->blocks, deflater->host, first);
    return cuda_ok(cudaGetLastError(), action, error) &&
           cuda_ok(cudaEventRecord(deflater->done[half], deflater->stream), action, error);
}

static bool wait_for_half(GpuDeflater *deflater, int half, Error *error) {
    return cuda_ok(cudaEventSynchronize(deflater->done[half]), "compressing the output", error);
}

/* CUDA takes memory for a kernel's code and stack only when it first runs. */
static bool try_out(GpuDeflater *deflater, Error *error) {
    deflater->host->plain[0].words[0] = 0;
    deflater->host->plain[0].size = 1;
    return start_half(deflater, 0, 1, error) && wait_for_half(deflater, 0, error);
}

static GpuDeflater *open_deflater(int card, Error *error) {
    GpuDeflater *deflater = (GpuDeflater *)calloc(1, sizeof *deflater);
    if (!deflater) {
        error_set(error, "out of host memory while starting to compress");
        return nullptr;
    }
    deflater->card = card;
    const char *action = "starting to compress";
    const unsigned sleeping = cudaEventBlockingSync | cudaEventDisableTiming;
    int lowest = 0, highest = 0; /* a thread waits for this stream, so it goes before the aligning ones */
    if (cuda_ok(cudaSetDevice(card), action, error) &&
        cuda_ok(cudaDeviceGetStreamPriorityRange(&lowest, &highest), action, error) &&
        cuda_ok(cudaStreamCreateWithPriority(&deflater->stream, cudaStreamNonBlocking, highest), action, error) &&
        cuda_ok(cudaEventCreateWithFlags(&deflater->done[0], sleeping), action, error) &&
        cuda_ok(cudaEventCreateWithFlags(&deflater->done[1], sleeping), action, error) &&
        cuda_ok(cudaHostAlloc(&deflater->host, sizeof(HostBlocks), cudaHostAllocMapped), "pinning host memory",
                error) &&
        cuda_ok(cudaMalloc(&deflater->blocks, sizeof(CardBlocks)), action, error) && try_out(deflater, error))
        return deflater;
    close_deflater(deflater);
    (void)cudaGetLastError(); /* or this thread's next launch would report it */
    return nullptr;
}

const GpuDeflaterCode GPU_DEFLATER_CODE = {open_deflater, close_deflater, find_block, start_half, wait_for_half};
