/* deflate/block.h with a CUDA block for each BGZF block. */
#include "output/gpu_deflater.h"

#include <cstdlib>

#include "device/check.cuh"
#include "output/deflate/block.h"

struct HostBlocks {
    uint64_t plain[GPU_DEFLATER_BLOCKS][DEFLATE_WORDS], deflated[GPU_DEFLATER_BLOCKS][DEFLATE_WORDS];
    int plain_sizes[GPU_DEFLATER_BLOCKS], deflated_sizes[GPU_DEFLATER_BLOCKS];
};

struct CardBlocks {
    uint64_t plain[GPU_DEFLATER_BLOCKS][DEFLATE_WORDS], deflated[GPU_DEFLATER_BLOCKS][DEFLATE_WORDS];
    uint32_t tokens[GPU_DEFLATER_BLOCKS][DEFLATE_WORDS * 8];
};
static_assert(sizeof(CardBlocks) == GPU_DEFLATER_BYTES, "the header states the memory");

struct GpuDeflater {
    int card;
    cudaStream_t stream;
    cudaEvent_t done[2];
    HostBlocks *host;
    CardBlocks *blocks;
};

/* Writes its result straight to the host, so that only the bytes used cross the bus. */
__global__ void __launch_bounds__(DEFLATE_THREADS)
    deflate_kernel(CardBlocks *blocks, HostBlocks *host, unsigned first) {
    __shared__ DeflateShared shared;
    const unsigned number = first + blockIdx.x;
    DeflateBlock block = {blocks->plain[number], host->plain_sizes[number], blocks->tokens[number],
                          blocks->deflated[number]};
    int size = deflate_in_parallel(&block, &shared);
    for (int word = (int)threadIdx.x; word * 8 < size; word += DEFLATE_THREADS)
        host->deflated[number][word] = __ldcg((const unsigned long long *)&block.output[word]);
    if (threadIdx.x == 0)
        host->deflated_sizes[number] = size;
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
    return {(char *)host->plain[number], &host->plain_sizes[number], (const char *)host->deflated[number],
            &host->deflated_sizes[number]};
}

static bool start_half(GpuDeflater *deflater, int half, int count, Error *error) {
    const char *action = "compressing the output";
    const int first = half * GPU_DEFLATER_HALF;
    if (!cuda_ok(cudaSetDevice(deflater->card), action, error) ||
        !cuda_ok(cudaMemcpyAsync(deflater->blocks->plain[first], deflater->host->plain[first],
                                 count * sizeof deflater->host->plain[0], cudaMemcpyHostToDevice, deflater->stream),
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
    deflater->host->plain[0][0] = 0;
    deflater->host->plain_sizes[0] = 1;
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
