/* A range is gathered from the text and radix-sorted by its first 32 bases. Only the suffixes that still tie go on
 * to a merge sort, by their next 32 bases and then by the difference cover. */
#include "sort.cuh"

#include "device/check.cuh"

constexpr uint32_t THREADS = 256;
constexpr uint32_t WARP_LANES = 32;
constexpr uint32_t WHOLE_WARP = 0xffffffff;

static uint32_t grid_for(uint64_t threads) {
    return (uint32_t)((threads + THREADS - 1) / THREADS);
}

static __device__ uint32_t thread_number() {
    return blockIdx.x * THREADS + threadIdx.x;
}

/* A thread for each word of the text. The order of arrival varies, and sorting undoes it. */
static __global__ void gather_kernel(Workspace work, BucketRange range) {
    __shared__ uint32_t block_count, block_first;
    if (threadIdx.x == 0)
        block_count = 0;
    __syncthreads();
    const Text *text = &work.text;
    uint64_t word = thread_number();
    uint32_t wanted =
        word < suffix_words(text) ? suffixes_in_buckets(text, word, range.first_bucket, range.end_bucket) : 0;
    uint32_t slot = wanted ? atomicAdd(&block_count, (uint32_t)__popc(wanted)) : 0;
    __syncthreads();
    if (threadIdx.x == 0)
        block_first = atomicAdd(&work.totals->gathered, block_count);
    __syncthreads();
    for (slot += block_first; wanted; wanted &= wanted - 1, slot++) {
        uint64_t position = word * WORD_BASES + (uint64_t)lowest_bit(wanted);
        work.keys.current[slot] = text_key(text, position);
        work.suffixes.current[slot] = pack_suffix(text, position);
    }
}

static __device__ bool ties_with_previous(const Workspace &work, uint32_t row) {
    return row > 0 && work.keys.current[row - 1] == work.keys.current[row];
}

static __device__ bool is_tied(const Workspace &work, uint32_t row, uint32_t rows) {
    return ties_with_previous(work, row) || (row + 1 < rows && ties_with_previous(work, row + 1));
}

/* Once summed, the spare keys count the tied rows in their low half, and the ties in their high half. */
static __global__ void mark_ties_kernel(Workspace work, uint32_t rows) {
    uint32_t row = thread_number();
    if (row < rows)
        work.keys.spare[row] = is_tied(work, row, rows) ? (uint64_t)!ties_with_previous(work, row) << 32 | 1 : 0;
}

static __global__ void collect_ties_kernel(Workspace work, uint32_t rows) {
    uint32_t row = thread_number();
    if (row >= rows || !is_tied(work, row, rows))
        return;
    uint64_t sums = work.keys.spare[row], suffix = work.suffixes.current[row];
    work.ties[(uint32_t)sums - 1] = {text_key(&work.text, suffix_position(suffix) + WORD_BASES),
                                     ((sums >> 32) - 1) << SUFFIX_BITS | suffix};
}

static __global__ void return_ties_kernel(Workspace work, uint32_t rows) {
    uint32_t row = thread_number();
    if (row < rows && is_tied(work, row, rows))
        work.suffixes.current[row] = work.ties[(uint32_t)work.keys.spare[row] - 1].group_and_suffix;
}

static bool sorted_ok(cudaError_t status, Error *error) {
    return cuda_ok(status, "sorting suffixes", error);
}

/* Also waits for the kernels before it, and reports their failures. */
static bool download(void *host, const void *device, size_t bytes, Error *error) {
    return sorted_ok(cudaGetLastError(), error) &&
           sorted_ok(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost), error);
}

/* Leaves the range's packed suffixes in order in `suffixes.current`, and their first keys in `keys.current`. */
static bool sort_range(Workspace *work, BucketRange range, Error *error) {
    uint32_t rows = (uint32_t)range.rows, tied_rows = 0;
    if (!sorted_ok(cudaMemset(work->totals, 0, sizeof *work->totals), error))
        return false;
    gather_kernel<<<grid_for(suffix_words(&work->text)), THREADS>>>(*work, range);
    if (!sorted_ok(cudaGetLastError(), error) ||
        !sorted_ok(sort_by_keys(&work->scratch, &work->keys, &work->suffixes, rows), error))
        return false;
    mark_ties_kernel<<<grid_for(rows), THREADS>>>(*work, rows);
    if (!sorted_ok(running_sums(&work->scratch, work->keys.spare, rows), error) ||
        !download(&tied_rows, &work->keys.spare[rows - 1], sizeof tied_rows, error))
        return false;
    if (tied_rows == 0)
        return true;
    collect_ties_kernel<<<grid_for(rows), THREADS>>>(*work, rows);
    if (!sorted_ok(sort_ties(&work->scratch, work->text, work->ties, tied_rows), error))
        return false;
    return_ties_kernel<<<grid_for(rows), THREADS>>>(*work, rows);
    return true;
}

static __global__ void cover_order_kernel(Workspace work, uint32_t rows, uint32_t *order) {
    uint32_t row = thread_number();
    if (row >= rows)
        return;
    const uint64_t *suffixes = work.suffixes.current;
    uint64_t position = suffix_position(suffixes[row]);
    bool tied = ties_with_previous(work, row) &&
                compare_suffixes(&work.text, suffix_position(suffixes[row - 1]), position, WORD_BASES) == 0;
    order[row] = cover_index(&work.text, position) | (tied ? TIED_WITH_PREVIOUS : 0);
}

bool sort_cover_on_card(Workspace *work, BucketRange range, uint32_t *order, Error *error) {
    if (!sort_range(work, range, error))
        return false;
    uint32_t *on_card = reinterpret_cast<uint32_t *>(work->ties);
    cover_order_kernel<<<grid_for(range.rows), THREADS>>>(*work, (uint32_t)range.rows, on_card);
    return download(order, on_card, range.rows * sizeof *order, error);
}

/* In the two packing kernels a thread stands for a bit of the range's blocks, so a warp holds half a block. */
static __device__ bool suffix_of_thread(const Workspace &work, BucketRange range, uint64_t *suffix) {
    uint32_t row = thread_number() - (uint32_t)(range.first_row % 64); /* wraps before the first row */
    *suffix = row < range.rows ? work.suffixes.current[row] : 0;
    return row < range.rows;
}

/* Also counts each warp's samples into the spare keys. */
static __global__ void pack_blocks_kernel(Workspace work, BucketRange range, RankBlock *blocks) {
    uint64_t suffix = 0;
    bool inside = suffix_of_thread(work, range, &suffix);
    uint32_t low = __ballot_sync(WHOLE_WARP, base_before(suffix) & 1);
    uint32_t high = __ballot_sync(WHOLE_WARP, base_before(suffix) >> 1);
    uint32_t sampled = __ballot_sync(WHOLE_WARP, inside && is_sampled(suffix));
    uint32_t warp = thread_number() / WARP_LANES;
    if (threadIdx.x % WARP_LANES != 0 || warp / 2 >= blocks_in_range(range))
        return;
    RankBlock *block = &blocks[warp / 2];
    reinterpret_cast<uint32_t *>(&block->low)[warp % 2] = low;
    reinterpret_cast<uint32_t *>(&block->high)[warp % 2] = high;
    reinterpret_cast<uint32_t *>(&block->sampled)[warp % 2] = sampled;
    reinterpret_cast<uint32_t *>(&block->counts)[warp % 2] = 0;
    work.keys.spare[warp] = (uint64_t)__popc(sampled);
}

static __global__ void pack_samples_kernel(Workspace work, BucketRange range, uint32_t *samples) {
    uint64_t suffix = 0;
    bool wanted = suffix_of_thread(work, range, &suffix) && is_sampled(suffix);
    uint32_t from_here = __ballot_sync(WHOLE_WARP, wanted) >> threadIdx.x % WARP_LANES;
    if (!wanted)
        return;
    uint64_t warp_end = work.keys.spare[thread_number() / WARP_LANES];
    samples[warp_end - (uint64_t)__popc(from_here)] = (uint32_t)(suffix_position(suffix) / SAMPLE_STEP);
    if (suffix_position(suffix) == 0)
        work.totals->start_row = range.first_row / 64 * 64 + thread_number();
}

bool sort_rows_on_card(Workspace *work, BucketRange range, SortedRows *sorted, Error *error) {
    if (!sort_range(work, range, error))
        return false;
    uint32_t block_count = (uint32_t)blocks_in_range(range), warps = 2 * block_count;
    RankBlock *blocks = reinterpret_cast<RankBlock *>(work->ties);
    uint32_t *samples = reinterpret_cast<uint32_t *>(work->suffixes.spare);
    pack_blocks_kernel<<<grid_for(warps * WARP_LANES), THREADS>>>(*work, range, blocks);
    if (!sorted_ok(running_sums(&work->scratch, work->keys.spare, warps), error))
        return false;
    pack_samples_kernel<<<grid_for(warps * WARP_LANES), THREADS>>>(*work, range, samples);
    return download(&sorted->sample_count, &work->keys.spare[warps - 1], sizeof sorted->sample_count, error) &&
           download(&sorted->start_row, &work->totals->start_row, sizeof sorted->start_row, error) &&
           download(sorted->blocks, blocks, block_count * sizeof *blocks, error) &&
           download(sorted->samples, samples, sorted->sample_count * sizeof *samples, error);
}
