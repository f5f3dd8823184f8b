/* Streams an index from its file to a card. Pinning memory is slow, so each thread reuses one small buffer. */
#include "device/card.h"
#include "index/file.h"
#include "support/pages.h"
#include "support/parallel.h"

enum { MAX_UPLOAD_THREADS = 32 }; /* enough readers to fill the PCIe link from the page cache */

typedef struct {
    const IndexFile *file;
    int threads, sample_stride;
    Device *streams[MAX_UPLOAD_THREADS];
    Pages staging; /* a chunk for each thread */
    Section section;
    char *destination;
} Upload;

static bool upload_chunk(void *context, size_t chunk, int thread, Error *error) {
    const Upload *upload = context;
    Device *stream = upload->streams[thread];
    char *staging = (char *)upload->staging.data + (size_t)thread * CHUNK_BYTES;
    if (!index_file_read_chunk(upload->file, upload->section, chunk, staging, error))
        return false;
    size_t bytes = chunk_bytes(&upload->file->sections[upload->section], chunk);
    size_t stride = upload->section == SECTION_SAMPLES ? (size_t)upload->sample_stride : 1;
    if (stride > 1)
        bytes = thin_samples((uint32_t *)staging, bytes / sizeof(uint32_t), stride) * sizeof(uint32_t);
    stream->copy(stream, upload->destination + chunk * CHUNK_BYTES / stride, staging, bytes);
    return stream->wait(stream, error);
}

static bool upload_sections(const IndexFile *file, char *const *places, int card, int sample_stride, int threads,
                            Error *error) {
    Upload upload = {.file = file, .threads = min_int(threads, MAX_UPLOAD_THREADS), .sample_stride = sample_stride};
    if (!pages_reserve(&upload.staging, (size_t)upload.threads * CHUNK_BYTES, error))
        return false;
    pin_memory(upload.staging.data, upload.staging.bytes);
    bool ok = true;
    for (int i = 0; ok && i < upload.threads; i++)
        ok = (upload.streams[i] = gpu_device_new(card, false, error)) != NULL;
    for (int section = SECTION_WORDS; ok && section < SECTION_COUNT; section++) {
        if (!places[section])
            continue;
        upload.section = (Section)section;
        upload.destination = places[section];
        ok = parallel_for(upload.threads, file->sections[section].chunks, upload_chunk, &upload, error);
    }
    for (int i = 0; i < upload.threads; i++)
        device_free(upload.streams[i]);
    unpin_memory(upload.staging.data);
    pages_free(&upload.staging);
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
    return (uploaded->device = gpu_device_new(card, false, error)) &&
           (uploaded->memory = uploaded->device->allocate(uploaded->device, bytes, error));
}

bool gpu_index_upload(GpuIndex *uploaded, const Index *index, int card, int sample_stride, int threads, Error *error) {
    const IndexFile *file = file_of_index(index);
    *uploaded = (GpuIndex){
        .reference = index_searched_reference(index), .haplotypes = *index_haplotypes(index), .fm = *index_fm(index)};
    if (!allocate(uploaded, gpu_index_bytes(index, sample_stride), card, error))
        return false;
    char *places[SECTION_COUNT], *next = uploaded->memory;
    for (int section = 0; section < SECTION_COUNT; section++) {
        size_t bytes = bytes_on_card(file, (Section)section, sample_stride);
        places[section] = bytes > 0 ? next : NULL;
        next += bytes;
    }
    uploaded->reference.contigs = (const void *)places[SECTION_CONTIGS];
    uploaded->reference.words = (const void *)places[SECTION_WORDS];
    uploaded->haplotypes.windows = (const void *)places[SECTION_WINDOWS];
    uploaded->haplotypes.alleles = (const void *)places[SECTION_ALLELES];
    uploaded->haplotypes.bases = (const void *)places[SECTION_ALLELE_BASES];
    uploaded->haplotypes.insertions = (const void *)places[SECTION_INSERTIONS];
    uploaded->haplotypes.alt_blocks = (const void *)next;
    uploaded->fm.blocks = (const void *)places[SECTION_BLOCKS];
    uploaded->fm.superblocks = (const void *)places[SECTION_SUPERBLOCKS];
    uploaded->fm.sample_ranks = (const void *)places[SECTION_SAMPLE_RANKS];
    uploaded->fm.samples = (const void *)places[SECTION_SAMPLES];
    uploaded->fm.sample_shift = highest_bit((uint64_t)sample_stride | 1);
    /* The contigs come from memory, where they have their ALT marks. */
    Device *device = uploaded->device;
    device->copy(device, places[SECTION_CONTIGS], index_reference(index)->contigs,
                 file->sections[SECTION_CONTIGS].bytes);
    if (uploaded->haplotypes.alt_block_count > 0)
        device->copy(device, next, index_haplotypes(index)->alt_blocks,
                     uploaded->haplotypes.alt_block_count * sizeof(AltBlock));
    return device->wait(device, error) && upload_sections(file, places, card, sample_stride, threads, error);
}

void gpu_index_free(GpuIndex *uploaded) {
    if (uploaded->device)
        uploaded->device->release(uploaded->device, uploaded->memory);
    device_free(uploaded->device);
    *uploaded = (GpuIndex){0};
}
