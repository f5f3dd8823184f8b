/* BAI and CSI, as htslib reads them, against a scan. The reference is only its contigs' lengths, so it can be long. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <unistd.h>

#include "batch/bam_record.h"
#include "output/bgzf.h"
#include "output/part_encoder.h"
#include "sort/sort.h"

enum { RECORDS = 30000, CONTIGS = 3, EMPTY_CONTIG = 1, QUERIES = 300 };

typedef struct {
    BamCore core;
    char name[4];
    uint32_t operation;
} Record;

typedef struct {
    Buffer file;
    BamIndex index;
    PartEncoder *encoder;
} Written;

static bool encode_part(void *context, const SortedPart *part, Error *error) {
    return part_encoder_run(((Written *)context)->encoder, part, error);
}

static bool keep_part(void *context, int slot, Error *error) {
    Written *written = context;
    EncodedPart *part = part_encoder_result(written->encoder, slot);
    return bam_index_take(&written->index, &part->index, written->file.size, error) &&
           buffer_append(&written->file, part->bytes.data, part->bytes.size, error);
}

/* Stretches crowd around the borders of bins of every size, and some are long. */
static Record random_record(uint64_t seed, int32_t contig_length) {
    int64_t span = 1 + (int64_t)(mix64(seed) % (UINT64_C(1) << mix64(seed + 1) % 19));
    int64_t border = (int64_t)(mix64(seed + 2) % (uint64_t)contig_length & ~low_bits((int)(mix64(seed + 3) % 30)));
    int64_t position = max_int64(0, min_int64(border - (int64_t)(mix64(seed + 4) % 100), contig_length - span));
    return (Record){
        .core = {.size = sizeof(Record) - 4,
                 .place = {(int32_t)(mix64(seed + 5) & 2), (int32_t)position},
                 .name_size = 4,
                 .cigar_length = 1,
                 .mate_place = {-1, -1}},
        .name = "abc",
        .operation = bam_cigar_gen((uint32_t)span, BAM_CMATCH),
    };
}

static void save(const Buffer *bytes, char *path) {
    int descriptor = mkstemp(path);
    assert_int_equal(write(descriptor, bytes->data, bytes->size), bytes->size);
    close(descriptor);
}

static void write_files(const Reference *reference, const Record *records, char *path, char *index_path) {
    Error error;
    OutputOptions options = {.format = FORMAT_BAM, .compression_level = 1, .threads = 3, .sorted = true};
    SortOptions sort_options = {.memory = MIN_SORT_MEMORY, .folder = P_tmpdir};
    RecordSort *sort = sort_new(&sort_options, reference, "", options.threads, 2, &error);
    Deflater *deflater = deflater_new(1, &error);
    Written written = {.index = bam_index_empty(reference),
                       .encoder = part_encoder_new(&options, reference, "", NULL, &error)};
    PartConsumer writer = {.context = &written, .process = encode_part, .commit = keep_part};
    Buffer index = {0};
    uint64_t read = 0;
    static const char HEADER[] = "BAM\1\0\0\0\0\0\0\0"; /* no text, and no contigs: reading by region needs none */
    assert_true(append_bgzf(deflater, HEADER, sizeof HEADER, &written.file, &error) &&
                sort_add(sort, 0, (const char *)records, RECORDS * sizeof *records, &read, &error) &&
                sort_finish(sort, &error) && sort_pass(sort, &writer, 1, "writing", &error) &&
                buffer_append(&written.file, BGZF_END, BGZF_END_BLOCK_BYTES, &error) &&
                bam_index_encode(&written.index, CONTIGS, &index, &error));
    assert_true(sort_part_count(sort) > 10);
    save(&written.file, path);
    save(&index, index_path);
    buffer_free(&index);
    buffer_free(&written.file);
    bam_index_free(&written.index);
    part_encoder_free(written.encoder);
    deflater_free(deflater);
    sort_free(sort);
}

static int count_by_index(samFile *file, const hts_idx_t *index, Place place, int64_t end) {
    hts_itr_t *iterator = sam_itr_queryi(index, place.contig, place.position, end);
    bam1_t *record = bam_init1();
    int count = 0;
    while (sam_itr_next(file, iterator, record) >= 0)
        count++;
    bam_destroy1(record);
    hts_itr_destroy(iterator);
    return count;
}

static int count_by_scan(const Record *records, Place place, int64_t end) {
    int count = 0;
    for (const Record *record = records; record < records + RECORDS; record++)
        count += record->core.place.contig == place.contig && record->core.place.position < end &&
                 record->core.place.position + (int64_t)bam_cigar_oplen(record->operation) > place.position;
    return count;
}

static void check_index(int32_t length, int format) {
    Contig contigs[CONTIGS];
    for (int i = 0; i < CONTIGS; i++)
        contigs[i] = (Contig){REFERENCE_MARGIN + (int64_t)i * length, length, 0};
    Reference reference = {NULL, contigs, 2 * REFERENCE_MARGIN + (int64_t)CONTIGS * length, CONTIGS};
    static Record records[RECORDS + 1]; /* the last is slack */
    for (uint64_t i = 0; i < RECORDS; i++)
        records[i] = random_record(8 * i, length);
    char path[] = P_tmpdir "/aligner-test-XXXXXX", index_path[] = P_tmpdir "/aligner-test-XXXXXX";
    write_files(&reference, records, path, index_path);
    samFile *file = sam_open(path, "r");
    hts_idx_t *index = sam_index_load2(file, path, index_path);
    unlink(path);
    unlink(index_path);
    assert_int_equal(hts_idx_fmt(index), format);
    for (uint64_t seed = RECORDS; seed < RECORDS + QUERIES; seed++) {
        Record query = random_record(8 * seed, length);
        Place place = {seed % 10 ? query.core.place.contig : EMPTY_CONTIG, query.core.place.position};
        int64_t end = place.position + (int64_t)bam_cigar_oplen(query.operation);
        if (count_by_index(file, index, place, end) != count_by_scan(records, place, end))
            fail_msg("seed %d", (int)seed);
    }
    uint64_t mapped = 0, unmapped = 0;
    assert_int_equal(hts_idx_get_stat(index, 2, &mapped, &unmapped), 0);
    assert_int_equal(mapped, count_by_scan(records, (Place){2, 0}, length));
    hts_idx_destroy(index);
    sam_close(file);
}

static void bai_serves_up_to_its_limit(void **state) {
    (void)state;
    check_index(1 << 20, HTS_FMT_BAI);
    check_index(1 << 29, HTS_FMT_BAI);
}

static void csi_serves_longer_contigs(void **state) {
    (void)state;
    check_index((1 << 29) + 1, HTS_FMT_CSI);
    check_index(INT32_MAX, HTS_FMT_CSI);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bai_serves_up_to_its_limit),
        cmocka_unit_test(csi_serves_longer_contigs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
