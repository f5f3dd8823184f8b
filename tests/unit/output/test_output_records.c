/* The record encoder: SAM against a naive formatter, and BAM against what htslib makes of that SAM. */
#include <htslib/bgzf.h>
#include <htslib/kstring.h>
#include <htslib/sam.h>

#include "output/bgzf.h"
#include "output/format/record_writer.h"
#include "output/output.h"
#include "pretend_formatter.h"
#include "record_sample.h"
#include "support/avx2.h"

/* The naive formatter's view of one placement of one read. */
typedef struct {
    char letters[MAX_READ_LENGTH], qualities[MAX_READ_LENGTH], cigar[8 * MOST_OPERATIONS], md[8 * MAX_READ_LENGTH];
    int distance, five_prime, left_clip, right_clip;
} Formatted;

static Formatted format_placement(const Sample *sample, int number, const Placement *placement) {
    const Read *read = &sample->reads[number];
    Formatted result = {.cigar = "*"};
    memcpy(result.letters, sample->batch.text.data + read->bases, read->length);
    if (read->qualities != NO_QUALITIES)
        memcpy(result.qualities, sample->batch.text.data + read->qualities, read->length);
    if (!placement)
        return result;
    if (placement->reverse) {
        turn(result.letters, read->length, true);
        turn(result.qualities, read->length, false);
    }
    char *cigar = result.cigar, *md = result.md;
    int at = 0, position = placement->position, run = 0;
    for (int i = 0; i < placement->cigar_length; i++) {
        uint32_t operation = sample->cigars[placement->cigar + i];
        int kind = bam_cigar_op(operation), count = (int)bam_cigar_oplen(operation);
        cigar += sprintf(cigar, "%d%c", count, bam_cigar_opchr(operation));
        const char *reference = genome[placement->contig] + position;
        for (int j = 0; kind == BAM_CMATCH && j < count; j++, run++)
            if (result.letters[at + j] != reference[j] || reference[j] == 'N')
                md += sprintf(md, "%d%c", run, reference[j]), run = -1, result.distance++;
        if (kind == BAM_CDEL)
            md += sprintf(md, "%d^%.*s", run, count, reference), run = 0;
        if (kind == BAM_CSOFT_CLIP)
            *(i == 0 ? &result.left_clip : &result.right_clip) = count;
        result.distance += kind == BAM_CDEL || kind == BAM_CINS ? count : 0;
        at += bam_cigar_type(kind) & 1 ? count : 0;
        position += bam_cigar_type(kind) & 2 ? count : 0;
    }
    (void)sprintf(md, "%d", run);
    result.five_prime = placement->reverse ? position : placement->position;
    return result;
}

static const Placement *primary(const Sample *sample, int number) {
    return sample->results[number].count ? &sample->placements[sample->results[number].first] : NULL;
}

static int expected_flags(const Sample *sample, int number, const Placement *own, const OutputOptions *options) {
    int flags = !own ? BAM_FUNMAP : own->reverse ? BAM_FREVERSE : 0, kind = own ? own->kind : PLACEMENT_PRIMARY;
    if (kind != PLACEMENT_PRIMARY)
        flags |= kind == PLACEMENT_SECONDARY || options->split_as_secondary ? BAM_FSECONDARY : BAM_FSUPPLEMENTARY;
    if (!options->paired)
        return flags;
    const Placement *mate = primary(sample, number ^ 1);
    flags |= sample->results[number].proper && kind != PLACEMENT_SECONDARY ? BAM_FPROPER_PAIR : 0;
    flags |= !mate ? BAM_FMUNMAP : mate->reverse ? BAM_FMREVERSE : 0;
    return flags | BAM_FPAIRED | (number % 2 ? BAM_FREAD2 : BAM_FREAD1);
}

static void expect_lists(kstring_t *text, const Sample *sample, int number, const Placement *own) {
    const Placement *first = primary(sample, number), *end = first + sample->results[number].count;
    const char *split = "\tSA:Z:", *alternative = "\tXA:Z:";
    for (const Placement *other = first; other < end; other++) {
        Formatted formatted = format_placement(sample, number, other);
        const char *name = CONTIG_NAMES[other->contig], strand = "+-"[other->reverse];
        if (other != own && other->kind <= PLACEMENT_SUPPLEMENTARY && own->kind <= PLACEMENT_SUPPLEMENTARY) {
            ksprintf(text, "%s%s,%d,%c,%s,%d,%d;", split, name, other->position + 1, strand, formatted.cigar,
                     other->mapq, formatted.distance);
            split = "";
        } else if (other->kind == PLACEMENT_ALTERNATIVE && own == first) {
            ksprintf(text, "%s%s,%c%d,%s,%d;", alternative, name, strand, other->position + 1, formatted.cigar,
                     formatted.distance);
            alternative = "";
        }
    }
}

static void expect_record(kstring_t *text, const Sample *sample, int number, const Placement *own,
                          const OutputOptions *options) {
    const Read *read = &sample->reads[number];
    const Placement *mate = options->paired ? primary(sample, number ^ 1) : NULL, *here = own ? own : mate;
    const Placement *there = mate || !options->paired ? mate : primary(sample, number);
    Formatted self = format_placement(sample, number, own), other = format_placement(sample, number ^ 1, mate);
    bool hard = own && own->kind == PLACEMENT_SUPPLEMENTARY && !options->soft_clip_supplementary;
    while (hard && strchr(self.cigar, 'S'))
        *strchr(self.cigar, 'S') = 'H';
    int skipped = hard ? self.left_clip : 0, length = read->length - skipped - (hard ? self.right_clip : 0);
    bool has_qualities = length && read->qualities != NO_QUALITIES,
         same = here && there && here->contig == there->contig;
    ksprintf(text, "%.*s\t%d\t%s\t%d\t%d\t%s", read->name_length, sample->batch.text.data + read->name,
             expected_flags(sample, number, own, options), here ? CONTIG_NAMES[here->contig] : "*",
             here ? here->position + 1 : 0, own ? own->mapq : 0, self.cigar);
    ksprintf(text, "\t%s\t%d\t%d",
             same    ? "="
             : there ? CONTIG_NAMES[there->contig]
                     : "*",
             there ? there->position + 1 : 0, own && mate && same ? other.five_prime - self.five_prime : 0);
    ksprintf(text, "\t%.*s\t%.*s", max_int(length, 1), length ? self.letters + skipped : "*", max_int(length, 1),
             has_qualities ? self.qualities + skipped : "*");
    if (own)
        ksprintf(text, "\tNM:i:%d\tMD:Z:%s", self.distance, self.md);
    if (mate)
        ksprintf(text, "\tMC:Z:%s\tMQ:i:%d", other.cigar, mate->mapq);
    if (own)
        ksprintf(text, "\tAS:i:%d\tXS:i:%d", own->score, own->suboptimal_score);
    if (sample->batch.read_group)
        ksprintf(text, "\tRG:Z:%s", sample->batch.read_group);
    if (own)
        expect_lists(text, sample, number, own);
    ksprintf(text, "%s\n", read->tags_length ? TAGS : "");
}

/* The host formats, unless `piece_bytes` is given. */
static void write_in_pieces(const Index *index, const Sample *sample, OutputOptions options, const char *path,
                            size_t piece_bytes) {
    Error error;
    options.path = path;
    options.format = output_format_of(path);
    Output *output = output_open(&options, NULL, (InputPaths){0}, &error);
    Encoder *encoder = encoder_new(&options, index, &error);
    BatchResults results = {sample->results, sample->placements, sample->cigars, sample->placement_count,
                            sample->cigar_count};
    EncodedBatch encoded = {0};
    assert_ok(output && encoder && output_start(output, index, "@RG\tID:a lane\n", &error) &&
                  encoder_start(encoder, &sample->batch, &results, &encoded, &error),
              error);
    output_equip_encoder(output, encoder, 0);
    CardFormatter *formatter = piece_bytes ? pretend_formatter(index, &options, piece_bytes) : NULL;
    encoder_use_formatter(encoder, formatter);
    for (EncodedSlice slice = {0}; slice.reads.end < sample->batch.count;)
        assert_ok(encoder_next(encoder, &slice, &error), error);
    assert_ok(encoder_finish(encoder, &error) && output_write(output, &encoded, &error) &&
                  output_finish(output, &error),
              error);
    encoded_batch_free(&encoded);
    encoder_free(encoder);
    card_formatter_free(formatter);
    output_close(output);
}

static void write_output(const Index *index, const Sample *sample, OutputOptions options, const char *path) {
    write_in_pieces(index, sample, options, path, 0);
}

static OutputOptions options_for(uint64_t seed) {
    return (OutputOptions){
        .paired = seed % 3 > 0,
        .soft_clip_supplementary = seed & 1,
        .split_as_secondary = seed & 2,
        .compression_level = (int)(seed % (MAX_COMPRESSION + 2)) - 1,
        .command_line = "test",
    };
}

static void sam_is_formatted_as_by_printf(void **state) {
    (void)state;
    Index *index = index_random_genome();
    for (uint64_t seed = 0; seed < 24; seed++) {
        OutputOptions options = options_for(seed);
        Sample *sample = random_sample(seed, options.paired);
        kstring_t expected = KS_INITIALIZE;
        for (int number = 0; number < READS; number++) {
            const Placement *first = primary(sample, number);
            expect_record(&expected, sample, number, first, &options);
            for (int i = 1; i < sample->results[number].count && first[i].kind != PLACEMENT_ALTERNATIVE; i++)
                expect_record(&expected, sample, number, &first[i], &options);
        }
        write_output(index, sample, options, "out.sam");
        Buffer written = read_file("out.sam");
        const char *records = (char *)memmem(written.data, written.size, "CL:test\n", 8) + 8;
        if (records + expected.l != written.data + written.size || memcmp(records, expected.s, expected.l) != 0)
            fail_msg("seed %" PRIu64, seed);
        buffer_free(&written);
        ks_free(&expected);
        free_sample(sample);
    }
    index_free(index);
}

static void convert_with_htslib(const char *sam_path, const char *bam_path) {
    samFile *in = sam_open(sam_path, "r"), *out = sam_open(bam_path, "wb0");
    sam_hdr_t *header = sam_hdr_read(in);
    bam1_t *record = bam_init1();
    assert_int_equal(sam_hdr_write(out, header), 0);
    while (sam_read1(in, header, record) >= 0)
        assert_true(sam_write1(out, header, record) >= 0);
    bam_destroy1(record);
    sam_hdr_destroy(header);
    assert_int_equal(sam_close(in) | sam_close(out), 0);
}

/* The caller frees the result. */
static Buffer inflate_with_htslib(const char *path) {
    BGZF *in = bgzf_open(path, "r");
    assert_true(in && bgzf_check_EOF(in) == 1);
    Buffer bytes = {0};
    for (ssize_t count = 1; count > 0; bytes.size += (size_t)count) {
        Error error;
        assert_ok(buffer_reserve(&bytes, BGZF_INPUT_SIZE, &error), error);
        count = bgzf_read(in, bytes.data + bytes.size, BGZF_INPUT_SIZE);
        assert_true(count >= 0);
    }
    assert_int_equal(bgzf_close(in), 0);
    return bytes;
}

static void bam_has_the_bytes_that_htslib_makes_of_the_sam(void **state) {
    (void)state;
    Index *index = index_random_genome();
    for (uint64_t seed = 0; seed < 24; seed++) {
        OutputOptions options = options_for(seed);
        Sample *sample = random_sample(seed, options.paired);
        write_output(index, sample, options, "out.sam");
        write_output(index, sample, options, "ours.bam");
        convert_with_htslib("out.sam", "theirs.bam");
        Buffer ours = inflate_with_htslib("ours.bam"), theirs = inflate_with_htslib("theirs.bam");
        if (ours.size != theirs.size || memcmp(ours.data, theirs.data, ours.size) != 0)
            fail_msg("seed %" PRIu64, seed);
        buffer_free(&ours);
        buffer_free(&theirs);
        free_sample(sample);
    }
    index_free(index);
}

static void the_plain_loops_give_the_same_records(void **state) {
    bool had_avx2 = use_avx2;
    use_avx2 = false;
    sam_is_formatted_as_by_printf(state);
    bam_has_the_bytes_that_htslib_makes_of_the_sam(state);
    use_avx2 = had_avx2;
}

/* Returns how many of its reads the card took. */
static uint32_t compare_card_with_host(const Index *index, const Sample *sample, uint64_t seed, size_t piece_bytes) {
    OutputOptions options = options_for(seed);
    const char *path = seed % 4 == 0 ? "out.sam" : "out.bam";
    options.compression_level = seed % 4 == 1 ? 1 : DEFAULT_COMPRESSION;
    options.mate_scores = seed > 1;
    Buffer written[2];
    for (size_t on_card = 0; on_card < 2; on_card++) {
        write_in_pieces(index, sample, options, path, on_card * piece_bytes);
        written[on_card] = seed % 4 == 0 ? read_file(path) : inflate_with_htslib(path);
    }
    if (written[0].size != written[1].size || memcmp(written[0].data, written[1].data, written[0].size) != 0)
        fail_msg("seed %" PRIu64, seed);
    buffer_free(&written[0]);
    buffer_free(&written[1]);
    return reads_on_card;
}

static void the_cards_pieces_give_the_same_records(void **state) {
    (void)state;
    static char long_id[BGZF_MAX_BYTES + 1];
    memset(long_id, 'g', BGZF_MAX_BYTES);
    Index *index = index_random_genome();
    for (uint64_t seed = 1; seed <= 4; seed++) {
        Sample *sample = random_sample(seed, options_for(seed).paired);
        sample->batch.count = READS / 2;
        assert_int_equal(compare_card_with_host(index, sample, seed, 1 << 20), READS / 2);

        /* Reads with many records overflow their pieces, and leave them to the host. */
        for (int i = 0; i < READS / 2; i++)
            sample->results[i].count = (uint16_t)min_int(sample->results[i].count, i / 50 == 1 ? MOST_PLACEMENTS : 1);
        sample->batch.read_group = long_id + BGZF_MAX_BYTES - 550;
        assert_in_range(compare_card_with_host(index, sample, seed, BGZF_MAX_BYTES), 1, READS / 2 - 1);

        /* Records larger than a block, a read larger than a piece, and too many placements. */
        sample->batch.count = 4;
        sample->batch.read_group = long_id;
        assert_int_equal(compare_card_with_host(index, sample, seed, 1 << 20), 4);
        assert_int_equal(compare_card_with_host(index, sample, seed, BGZF_MAX_BYTES), 0);
        sample->placement_count = 1 << 20;
        assert_int_equal(compare_card_with_host(index, sample, seed, 1 << 20), 0);
        free_sample(sample);
    }
    index_free(index);
}

/* Lays most of the reads out as FASTQ records, in one file or in two, with a gap here and there. */
static void give_sources(Sample *sample, Buffer files[2], int file_count) {
    Error error;
    for (int i = 0; i < file_count; i++)
        assert_ok(buffer_reserve(&files[i], (size_t)READS * 3 * MAX_READ_LENGTH, &error), error);
    for (Read *read = sample->reads; read < sample->reads + READS; read++) {
        if (read->qualities == NO_QUALITIES || read->tags_length)
            continue;
        Buffer *file = &files[(read - sample->reads) % file_count];
        const char *text = sample->batch.text.data;
        int length = (int)read->length;
        file->size += below(sample, 20) == 0;
        read->source = file->data + file->size;
        file->size += (size_t)sprintf(file->data + file->size, "@%.*s c\n%.*s\n+\n%.*s\n", read->name_length,
                                      text + read->name, length, text + read->bases, length, text + read->qualities);
        read->name = 1;
        read->bases = read->name + read->name_length + (uint32_t)strlen(" c\n");
        read->qualities = read->bases + read->length + (uint32_t)strlen("\n+\n");
    }
    sample->batch.has_pinned_sources = true;
}

static void records_that_go_to_the_card_as_they_lie_give_the_same(void **state) {
    (void)state;
    Index *index = index_random_genome();
    for (uint64_t seed = 1; seed <= 6; seed++) {
        Sample *sample = random_sample(seed, options_for(seed).paired);
        Buffer files[2] = {0};
        for (int i = 0; i < READS; i++)
            sample->results[i].count = (uint16_t)min_int(sample->results[i].count, 1);
        give_sources(sample, files, sample->batch.paired && seed < 4 ? 2 : 1);
        assert_int_equal(compare_card_with_host(index, sample, seed, 2 * BGZF_MAX_BYTES), READS);
        buffer_free(&files[0]);
        buffer_free(&files[1]);
        free_sample(sample);
    }
    index_free(index);
}

static void numbers_are_formatted_as_by_printf(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 500000; seed++) {
        int64_t power = 1;
        for (uint64_t i = seed / 3 % 10; i > 0; i--)
            power *= 10;
        int64_t edges[] = {power - 1, power, seed & 1 ? INT32_MAX : INT32_MIN};
        int32_t number = seed < 60 ? (int32_t)edges[seed % 3] : (int32_t)mix64(seed) >> seed % 32;
        char ours[16 + WRITER_SLACK], theirs[16];
        Writer writer = {.bytes = ours, .room = 16};
        emit_signed(&writer, number);
        emit_char(&writer, '\0');
        (void)snprintf(theirs, sizeof theirs, "%d", number);
        assert_string_equal(ours, theirs);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_in_folder(sam_is_formatted_as_by_printf),
        cmocka_unit_test_in_folder(bam_has_the_bytes_that_htslib_makes_of_the_sam),
        cmocka_unit_test_in_folder(the_plain_loops_give_the_same_records),
        cmocka_unit_test_in_folder(the_cards_pieces_give_the_same_records),
        cmocka_unit_test_in_folder(records_that_go_to_the_card_as_they_lie_give_the_same),
        cmocka_unit_test(numbers_are_formatted_as_by_printf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
