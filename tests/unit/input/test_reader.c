/* The reader, against the reads that its files were written from. */
#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "input/comment_tags.h"
#include "input/fields.h"
#include "input/parse.h"
#include "reader_dump.h"
#include "support/avx2.h"

/* Gives the reads' lines, or the message, as a string. The caller frees the result. */
static char *outcome(ReaderOptions options, const Buffer *first, const Buffer *second, uint32_t fragments) {
    const Buffer *texts[] = {first, second ? second : first};
    MemoryFile files[] = {memory_file(texts[0]->data, texts[0]->size), memory_file(texts[1]->data, texts[1]->size)};
    options.paths[0] = files[0].path;
    options.paths[1] = second ? files[1].path : NULL;
    Buffer lines = {0};
    Error error;
    if (!dump_reads(&options, fragments, &lines, &error)) {
        lines.size = 0;
        add_text(&lines, "fails: ");
        add_text(&lines, error.message);
    }
    add_run(&lines, 0, 1);
    close(files[0].descriptor);
    close(files[1].descriptor);
    return lines.data;
}

/* `expected` is all of the lines, or '!' and words of the message. */
static void expect_of(ReaderOptions options, const Buffer *first, const Buffer *second, const char *expected) {
    for (uint32_t fragments = 1; fragments <= 100; fragments *= 100) {
        char *found = outcome(options, first, second, fragments);
        if (*expected == '!' ? !strstr(found, "fails: ") || !strstr(found, expected + 1) : strcmp(found, expected) != 0)
            fail_msg("expected \"%s\", found \"%s\"", expected, found);
        free(found);
    }
}

static void expect(ReaderOptions options, const char *first, const char *second, const char *expected) {
    Buffer texts[] = {{.data = (char *)first, .size = strlen(first)},
                      {.data = (char *)second, .size = second ? strlen(second) : 0}};
    expect_of(options, &texts[0], second ? &texts[1] : NULL, expected);
}

static const char *const SINGLES[][2] = {
    {"", ""},
    {"\n\r\n", ""},
    {"@a\nACGT\n+\nIIII", "a ACGT IIII\n"},
    {"\xef\xbb\xbf@a x\r\nAC \r\nGT\r\n+a x\r\n@I\r\n+I\t\r\n\r\n\xef\xbb\xbf@b\nA\n+\n@\n", "a ACGT @I+I\nb A @\n"},
    {"@a/1\tx\nacgu.nryswkmbdhv\n+a\n!~!~!~!~!~!~!~!~\n", "a ACGTNNRYSWKMBDHV !~!~!~!~!~!~!~!~\n"},
    {"@a\n\n+\n\n@b\n+\n@c\n\n+", "a  \nb  \nc  \n"},
    {"@a\n\nACGT\n\n+\n\nIIII\n\n", "a ACGT IIII\n"},
    {">a x\nAC\ngt\n\n>b\n>c\nT", "a ACGT\nb \nc T\n"},
    {"@a\nA\n+\nI\n@b\nACGT\n+\nIII\n@c\nA\n+\nI\n", "!record 2 (line 5): there are 4 bases but 3 qualities"},
    {"@a\nACGT\n+\nIIIII\n", "!there are 4 bases but 5 qualities"},
    {"@a\nACGTACGT\n+\nIII\n@b\nA\n+\nI\n", "!record 1 (line 1): there are 8 bases but 3 qualities"},
    {"@a\nACGT\nIIII\n@b\nA\n+\nI\n", "!no '+' line"},
    {"@a\nACGT\n+b\nIIII\n", "!names another read"},
    {"@a\nAC1T\n+\nIIII\n", "!base 3 is '1'"},
    {"@a\nACGT\n+\nI\xc3\xa9I\n", "!quality 2 is byte 0xc3"},
    {"@a\nACGT\n+\nII", "!truncated"},
    {"@a\nA\n+\nI\n@b", "!record 2 (line 5): the file ends inside"},
    {"@a\nA\n+\nI\nI\n", "!record 2 (line 5): the line should start a record"},
    {"@a@b\nA\n+\nI\n", "!the name has '@' at position 2"},
    {"@ a\nA\n+\nI\n", "!no name"},
    {"@a\rA\r+\rI\r", "!carriage return"},
    {">a x\rACGT\r>b\rACGT\r", "!carriage return"},
    {"@a\nA\n+\nI\n>b\nA\n", "!one format"},
    {">a\nA\n@b\nA\n+\nI\n", "!one format"},
    {"ACGT\n", "!not FASTQ or FASTA"},
    {"@HD\tVN:1.6\n", "!samtools fastq"},
};

static void single_reads_and_their_faults(void **unused) {
    (void)unused;
    for (size_t i = 0; i < sizeof SINGLES / sizeof *SINGLES; i++)
        expect((ReaderOptions){0}, SINGLES[i][0], NULL, SINGLES[i][1]);
    expect((ReaderOptions){.phred64 = true}, "@a\nACG\n+\n@h~\n", NULL, "a ACG !I_\n");
    expect((ReaderOptions){.phred64 = true}, "@a\nACG\n+\nh?h\n", NULL, "!leave out --phred64");
}

static void a_block_may_end_anywhere(void **unused) {
    (void)unused;
    Buffer text = {0};
    for (size_t i = 0; i < sizeof SINGLES / sizeof *SINGLES - 1; i++)
        for (size_t before = 0; before <= strlen(SINGLES[i][0]); before++) {
            text.size = 0;
            add_run(&text, ' ', BLOCK_BYTES - before);
            add_text(&text, SINGLES[i][0]);
            expect_of((ReaderOptions){0}, &text, NULL, SINGLES[i][1]);
        }
    buffer_free(&text);
}

static void every_byte_is_judged_in_every_simd_lane(void **unused) {
    (void)unused;
    enum { LENGTH = 35 };
    Error error;
    for (int byte = 0; byte < 256; byte++)
        for (size_t at = 0; at < LENGTH + 2; at++) {
            char field[LENGTH + 2 * FIELD_SLACK], copy[sizeof field];
            memset(field, 'g', sizeof field);
            field[1 + at] = (char)byte;
            bool beyond = at >= LENGTH, printable = byte >= '!' && byte <= '~';
            assert_int_equal(copy_bases(field + 1, LENGTH, copy, &error),
                             beyond || (byte && strchr("ACGTUNRYSWKMBDHV.acgtunryswkmbdhv", byte)));
            assert_int_equal(copy_qualities(field + 1, LENGTH, false, copy, &error), beyond || printable);
            assert_int_equal(copy_qualities(field + 1, LENGTH, true, copy, &error),
                             beyond || (printable && byte >= '@'));
            size_t length;
            bool ends = !beyond && at > 0 && (byte == ' ' || byte == '\t'),
                 whole = beyond || (printable && byte != '@');
            assert_int_equal(copy_name(field + 1, LENGTH, copy, &length, &error), ends || whole);
            assert_int_equal(length, whole ? LENGTH : at);
        }
}

static void assert_scanned_and_checked_plainly(Scanner scanner, const Record *usual, uint32_t end) {
    Record record;
    Error error;
    char copy[MAX_READ_LENGTH + FIELD_SLACK];
    size_t name_length = 0;
    assert_int_equal(scan_record(&scanner, &record), SCAN_RECORD);
    assert_true(scanner.at == end && scanner.line == 4 && !record.wrapped);
    assert_true(record.header_length == usual->header_length && record.length == usual->length);
    assert_true(record.bases == usual->bases && record.qualities == usual->qualities);
    assert_true(copy_name(scanner.text + 1, record.header_length, copy, &name_length, &error));
    assert_int_equal(name_length, usual->checked_name_length);
    assert_true(copy_qualities(scanner.text + record.qualities, record.length, false, copy, &error));
    assert_true(copy_bases(scanner.text + record.bases, record.length, copy, &error));
    assert_memory_equal(copy, scanner.text + record.bases, record.length);
}

static void a_usual_record_with_any_byte_changed_is_judged_as_any_other(void **unused) {
    (void)unused;
    static const char *const records[] = {
        "@a:name:that:is:longer:than:a:vector/1 note\nACGTNACGTNACGTNACGTNACGTNACGTNACG\n+\n"
        "@+!~IIIIIIIIIIIIIIIIIIIIIIIIIIIII\n",
        "@a b\nAC\n+a b\nII\n", "@a\nA\n+\nI\n"};
    static char text[MAX_HEADER_BYTES];
    if (!use_avx2)
        skip();
    for (size_t i = 0; i < sizeof records / sizeof *records; i++)
        for (size_t at = 0; at < strlen(records[i]); at++)
            for (int byte = 0; byte < 256; byte++) {
                memcpy(text, records[i], strlen(records[i]) + 1);
                text[at] = (char)byte;
                Scanner before = {.text = text, .end = sizeof text}, after = before;
                Record usual;
                if (scan_usual_records(&after, &usual, 1))
                    assert_scanned_and_checked_plainly(before, &usual, after.at);
                else
                    assert_int_not_equal(text[at], records[i][at]);
            }
}

static void limits_are_exact(void **unused) {
    (void)unused;
    static const struct {
        size_t name, comment, bases;
        const char *failure;
    } cases[] = {{254, 60000, 1024, NULL},
                 {255, 0, 1, "!255 characters"},
                 {1, MAX_HEADER_BYTES - 6, 1, NULL},
                 {1, MAX_HEADER_BYTES - 5, 1, "!limit of 65535 bytes"},
                 {1, 0, 5000000, NULL},
                 {1, 0, 5000001, "!limit of 5000000 bases"},
                 {1, 0, 20000000, "!limit of 5000000 bases"},
                 {3000000, 0, 1, "!limit of 65535 bytes"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Buffer text = {0}, line = {0};
        add_text(&text, ">");
        add_run(&text, 'n', cases[i].name);
        add_text(&text, "/1 ");
        add_run(&text, 'c', cases[i].comment);
        add_text(&text, "\n");
        add_run(&text, 'A', cases[i].bases);
        add_run(&line, 'n', cases[i].name);
        add_text(&line, " ");
        add_run(&line, 'A', cases[i].bases);
        add_bytes(&line, "\n", 2);
        expect_of((ReaderOptions){0}, &text, NULL, cases[i].failure ? cases[i].failure : line.data);
        buffer_free(&text);
        buffer_free(&line);
    }
}

static void a_long_read_may_outgrow_the_headroom_anywhere(void **unused) {
    (void)unused;
    for (size_t before = BLOCK_HEADROOM - 4; before <= BLOCK_HEADROOM + 4; before++) {
        Buffer text = {0}, lines = {0};
        add_run(&text, ' ', BLOCK_BYTES - before);
        add_text(&text, "@a\n");
        add_run(&text, 'c', BLOCK_HEADROOM / 2 - 3);
        add_text(&text, "\n+\n");
        add_run(&text, '@', BLOCK_HEADROOM / 2 - 3);
        add_text(&text, "\n@b\nA\n+\nI\n@c\nG\n+\nI\n");
        add_text(&lines, "a ");
        add_run(&lines, 'C', BLOCK_HEADROOM / 2 - 3);
        add_text(&lines, " ");
        add_run(&lines, '@', BLOCK_HEADROOM / 2 - 3);
        add_text(&lines, "\nb A I\nc G I\n");
        add_run(&lines, 0, 1);
        expect_of((ReaderOptions){0}, &text, NULL, lines.data);
        buffer_free(&text);
        buffer_free(&lines);
    }
}

static void mates_are_matched_by_name(void **unused) {
    (void)unused;
    static const char *const cases[][3] = {
        {">a/1\nA\n", ">a/2\nC\n", "a A\na C\n"},
        {">a/1\nA\n", ">a/3\nC\n", "a A\na C\n"},
        {">a/0\nA\n", ">a/9\nC\n", "a A\na C\n"},
        {">a/13\nA\n", ">a/13\nC\n", "a/13 A\na/13 C\n"},
        {">a/3\nA\n", ">a/3\nC\n", "!not the mate"},
        {">a/1\nA\n", ">a/x\nC\n", "!not the mate"},
        {">a/2\nA\n", ">a\nC\n", "a A\na C\n"},
        {">SRR1.7.1\nA\n", ">SRR1.7.2\nC\n", "SRR1.7 A\nSRR1.7 C\n"},
        {">a_1\nA\n", ">a_2\nC\n", "a A\na C\n"},
        {">SRR1.1 1\nA\n", ">SRR1.1 2\nC\n", "SRR1.1 A\nSRR1.1 C\n"},
        {">a1\nA\n", ">a2\nC\n", "!'a2' is not the mate of 'a1', record 1"},
        {">a/1\nA\n", ">a/1\nC\n", "!'a/1' is not the mate of 'a/1'"},
        {">a.2\nA\n", ">a.3\nC\n", "!not the mate"},
        {">a\nA\n", ">ab\nC\n", "!not the mate"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char both[100];
        (void)snprintf(both, sizeof both, "%s%s", cases[i][0], cases[i][1]);
        expect((ReaderOptions){0}, cases[i][0], cases[i][1], cases[i][2]);
        expect((ReaderOptions){.interleaved = true}, both, NULL, cases[i][2]);
    }
    expect((ReaderOptions){0}, ">a/3\nA\n", NULL, "a A\n");
    expect((ReaderOptions){0}, "", "", "");
    expect((ReaderOptions){0}, "", ">a\nA\n", "!ends after record 0");
    expect((ReaderOptions){0}, ">a\nA\n>b\nA\n", ">a\nA\n", "!ends after record 1");
    expect((ReaderOptions){0}, ">a\nA\n", ">a\nA\n>b\nA\n", "!ends after record 1");
    expect((ReaderOptions){0}, ">a\nA\n>b\nA\n>c\nA\n", ">a\nA\n>c\nA\n", "!'c' is not the mate of 'b', record 2");
    expect((ReaderOptions){.interleaved = true}, ">a\nA\n>a\nA\n>b\nA\n", NULL,
           "!record 3 is the last, and has no mate");
}

static void comments_give_valid_tags_once(void **unused) {
    (void)unused;
    static const char *const cases[][2] = {
        {"", ""},
        {" length=150", ""},
        {" 1:N:0:ACGT+TTGA", "\tBC:Z:ACGT-TTGA"},
        {" 1:N:0:7", ""},
        {" 2:Y:18:ACGT BC:Z:TT", "\tBC:Z:TT"},
        {"\tRX:Z:AC\tRX:Z:GT\tNM:i:1\tRG:Z:x", "\tRX:Z:AC"},
        {" note CO:Z:two words xi:i:-5 note", "\tCO:Z:two words\txi:i:-5"},
        {" a1:A:x a2:A:xy 1a:A:x a3:Q:x a4:Z:\xc3\xa9", "\ta1:A:x"},
        {" i1:i:4294967295 i2:i:4294967296 i3:i:1.5 i4:i: i5:i:-2147483649", "\ti1:i:4294967295"},
        {" f1:f:-1.5e3 f2:f:nan f3:f:1e99 f4:f:1. f5:f:.5", "\tf1:f:-1.5e3\tf5:f:.5"},
        {" h1:H:1AE3 h2:H:1AE h3:H:1a", "\th1:H:1AE3"},
        {" b1:B:c,-128,127 b2:B:C,256 b3:B:f,1.5 b4:B:c, b5:B:x,1 b6:B:S b7:B:c1",
         "\tb1:B:c,-128,127\tb3:B:f,1.5\tb6:B:S"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char tags[100] = {0};
        assert_true(comment_to_tags(cases[i][0], strlen(cases[i][0]), TAGS_READ_GROUP, tags, &(bool){false}) <=
                    strlen(cases[i][0]));
        assert_string_equal(tags, cases[i][1]);
    }
    expect((ReaderOptions){0}, ">a RX:Z:AC\nA\n", NULL, "a A\n");
    expect((ReaderOptions){.copy_comments = true}, ">a/1 RX:Z:AC\r\nA\r\n", NULL, "a A\tRX:Z:AC\n");
}

static void add_wrapped(Buffer *text, const char *letters, size_t length, size_t width, const char *line_end) {
    for (size_t at = 0; at == 0 || at < length; at += width) {
        add_bytes(text, letters + at, length - at < width ? length - at : width);
        add_text(text, line_end);
    }
}

/* Few kinds of qualities and narrow lines make much text that looks like records, to mislead the guesses. */
static void add_random_read(Buffer *text, Buffer *lines, size_t number, bool fasta, uint64_t *state) {
    static const size_t widths[] = {1, 1, 2, 60, MAX_READ_LENGTH, MAX_INPUT_READ_LENGTH};
    size_t longest = draw_below(state, 1500) ? MAX_READ_LENGTH : 2 * BLOCK_BYTES;
    size_t length = draw_below(state, 1 + (longest >> draw_below(state, 8))), width = widths[draw_below(state, 6)];
    const char *line_end = draw_below(state, 4) ? "\n" : "\r\n";
    char name[32];
    (void)snprintf(name, sizeof name, "r%zu ", number);
    add_text(lines, name);
    add_text(text, fasta ? ">" : "@");
    add_text(text, name);
    add_text(text, line_end);
    add_random_letters(lines, "ACGTN", length, state);
    add_wrapped(text, lines->data + lines->size - length, length, width, line_end);
    if (!fasta) {
        add_text(text, "+");
        add_text(text, draw_below(state, 4) ? "" : name);
        add_text(text, line_end);
        add_text(lines, " ");
        add_random_letters(lines, "@+A>", length, state);
        add_wrapped(text, lines->data + lines->size - length, length, width, line_end);
    }
    add_text(lines, "\n");
    add_text(text, draw_below(state, 8) ? "" : line_end);
}

static void large_files_in_every_style(void **unused) {
    (void)unused;
    enum { PAIRS = 8000 };
    for (uint64_t seed = 0; seed < 8; seed++) {
        uint64_t state = seed, line = 1;
        Buffer texts[2] = {{0}}, lines = {0};
        for (size_t i = 0; i < 2 * PAIRS; i++)
            add_random_read(&texts[i % 2], &lines, i / 2, seed % 4 == 3, &state);
        add_run(&lines, 0, 1);
        ReaderOptions options = {.threads = 1 + (int)seed};
        char *found = outcome(options, &texts[0], &texts[1], 1 + draw_below(&state, PAIRS >> seed)), place[64];
        if (strcmp(found, lines.data) != 0)
            fail_msg("seed %" PRIu64 ": %.200s", seed, found);
        for (size_t i = 0; i < texts[0].size; i++)
            line += texts[0].data[i] == '\n';
        add_text(&texts[0], seed % 4 == 3 ? ">last\n1\n" : seed % 2 ? "@last\n1\n+\nI\n" : "@last\nA\n+\nII\n");
        (void)snprintf(place, sizeof place, "!record %d (line %" PRIu64 ")", PAIRS + 1, line);
        expect_of(options, &texts[0], NULL, place);
        free(found);
        buffer_free(&texts[0]);
        buffer_free(&texts[1]);
        buffer_free(&lines);
    }
}

static void numbers_pass_32_bits(void **unused) {
    (void)unused;
    static const char text[] = "@a\nA\n+\nI\n@b\n1\n+\nI\n@c\nA\n+\nII\n";
    MemoryFile memory = memory_file(text, strlen(text));
    RecordFile file = {0};
    RecordRun run;
    ReadBatch batch = {0};
    Error error;
    assert_true(record_file_open(&file, memory.path, NULL, 1, NULL, NULL, &error));
    file.records_taken = 5000000000;
    file.line_base = 20000000001;
    assert_true(record_file_take(&file, 1, &run, &error) && record_file_take(&file, 1, &run, &error));
    CutRecords cut[INPUT_FILES] = {{&file, {.data = (char *)&run}, 1}};
    assert_false(parse_records(&(ReaderOptions){0}, cut, 1, &batch, NULL, &error));
    assert_non_null(strstr(error.message, "record 5000000002 (line 20000000005)"));
    assert_false(record_file_take(&file, 1, &run, &error));
    assert_non_null(strstr(error.message, "record 5000000003 (line 20000000009)"));
    record_file_close(&file);
    close(memory.descriptor);
    buffer_free(&batch.text);
    buffer_free(&batch.reads);
}

static void *cancel_soon(void *reader) {
    usleep(20000);
    reader_cancel(reader);
    return NULL;
}

static void cancelling_ends_a_wait_on_a_pipe(void **unused) {
    (void)unused;
    int ends[2];
    char path[32];
    Error error;
    uint32_t count;
    pthread_t canceller;
    assert_int_equal(pipe(ends), 0);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    Reader *reader = reader_open(&(ReaderOptions){.paths = {path}}, &error);
    ReadChunk *chunk = read_chunk_new(&error);
    assert_true(reader && chunk && reader_progress(reader) < 0);
    assert_int_equal(pthread_create(&canceller, NULL, cancel_soon, reader), 0);
    assert_false(reader_cut(reader, chunk, (Shard){0}, 1, &count, &error));
    assert_non_null(strstr(error.message, "cancelled"));
    pthread_join(canceller, NULL);
    reader_close(reader);
    read_chunk_free(chunk);
    close(ends[0]);
    close(ends[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_reads_and_their_faults),
        cmocka_unit_test(a_block_may_end_anywhere),
        cmocka_unit_test(every_byte_is_judged_in_every_simd_lane),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(a_long_read_may_outgrow_the_headroom_anywhere),
        cmocka_unit_test(mates_are_matched_by_name),
        cmocka_unit_test(comments_give_valid_tags_once),
        cmocka_unit_test(large_files_in_every_style),
        cmocka_unit_test(numbers_pass_32_bits),
        cmocka_unit_test(a_usual_record_with_any_byte_changed_is_judged_as_any_other),
        cmocka_unit_test(cancelling_ends_a_wait_on_a_pipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
