/* Streams an index from its file to a card. Pinning memory is slow, so each thread reuses one small buffer. */
#include "device/card.h"
#include "device/check.cuh"
#include "device/device.h"
#include "index/file.h"
#include "support/pages.h"
#include "support/parallel.h"

/* Enough readers to fill the PCIe link from the page cache. */
constexpr int MAX_UPLOAD_THREADS = 32;

struct Upload {
    const IndexFile *file;
    int card, threads;
    char *staging; /* pinned, a chunk for each thread */
    Section section;
    char *destination;
};

static bool upload_chunk(void *context, size_t chunk, int thread, Error *error) {
    const Upload *upload = static_cast<const Upload *>(context);
    char *staging = upload->staging + (size_t)thread * CHUNK_BYTES;
    size_t bytes = chunk_bytes(&upload->file->sections[upload->section], chunk);
    const char *action = "uploading the index";
    return index_file_read_chunk(upload->file, upload->section, chunk, staging, error) &&
           cuda_ok(cudaSetDevice(upload->card), action, error) &&
           cuda_ok(cudaMemcpyAsync(upload->destination + chunk * CHUNK_BYTES, staging, bytes, cudaMemcpyHostToDevice,
                                   cudaStreamPerThread),
                   action, error) &&
           cuda_ok(cudaStreamSynchronize(cudaStreamPerThread), action, error);
}

static bool upload_sections(Upload *upload, char *const *places, Error *error) {
    Pages staging = {};
    if (!pages_reserve(&staging, (size_t)upload->threads * CHUNK_BYTES, error))
        return false;
    pin_memory(staging.data, staging.bytes);
    upload->staging = static_cast<char *>(staging.data);
    bool ok = true;
    for (int section = SECTION_WORDS; ok && section < SECTION_COUNT && places[section]; section++) {
        upload->section = (Section)section;
        upload->destination = places[section];
        ok = parallel_for(upload->threads, upload->file->sections[section].chunks, upload_chunk, upload, error);
    }
    unpin_memory(staging.data);
    pages_free(&staging);
    return ok;
}

static bool allocate(GpuIndex *uploaded, size_t bytes, int card, Error *error) {
    CardInfo info;
    if (!card_open(card, &info, error))
        return false;
    if (bytes > info.free_bytes)
        return FAIL(error,
                    "out of GPU memory: the index needs %zu MB, and GPU %d has %zu MB free; use --seeding cpu or "
                    "--device cpu",
                    bytes / 1000000 + 1, card, info.free_bytes / 1000000);
    return cuda_ok(cudaMalloc(&uploaded->memory, bytes), "allocating memory for the index", error);
}

bool gpu_index_upload(GpuIndex *uploaded, const Index *index, int card, bool with_fm, int threads, Error *error) {
    const IndexFile *file = file_of_index(index);
    *uploaded = GpuIndex{*index_reference(index), *index_fm(index), nullptr};
    if (!allocate(uploaded, gpu_index_bytes(index, with_fm), card, error))
        return false;
    char *places[SECTION_COUNT], *next = static_cast<char *>(uploaded->memory);
    for (int section = 0; section < SECTION_COUNT; section++) {
        size_t bytes = bytes_on_card(file, (Section)section, with_fm);
        places[section] = bytes > 0 ? next : nullptr;
        next += bytes;
    }
    uploaded->reference.contigs = reinterpret_cast<const Contig *>(places[SECTION_CONTIGS]);
    uploaded->reference.words = reinterpret_cast<const BaseWord *>(places[SECTION_WORDS]);
    uploaded->fm.blocks = reinterpret_cast<const RankBlock *>(places[SECTION_BLOCKS]);
    uploaded->fm.superblocks = reinterpret_cast<const Superblock *>(places[SECTION_SUPERBLOCKS]);
    uploaded->fm.sample_ranks = reinterpret_cast<const uint32_t *>(places[SECTION_SAMPLE_RANKS]);
    uploaded->fm.samples = reinterpret_cast<const uint32_t *>(places[SECTION_SAMPLES]);
    Upload upload = {file, card, min_int(threads, MAX_UPLOAD_THREADS), nullptr, SECTION_WORDS, nullptr};
    /* The contigs come from memory, where they have their ALT marks. */
    return cuda_ok(cudaMemcpy(places[SECTION_CONTIGS], index_reference(index)->contigs,
                              file->sections[SECTION_CONTIGS].bytes, cudaMemcpyHostToDevice),
                   "uploading the contigs", error) &&
           upload_sections(&upload, places, error) && cuda_ok(cudaDeviceSynchronize(), "uploading the index", error);
}

void gpu_index_free(GpuIndex *uploaded) {
    if (uploaded->memory)
        (void)cudaFree(uploaded->memory);
    *uploaded = GpuIndex{};
}
