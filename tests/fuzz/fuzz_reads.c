/*
 * Any bytes as a file of reads. Accepted reads must be valid for SAM, and the outcome must not depend on where a block
 * ends, or on AVX2. The first byte chooses the options, and the second where the block ends.
 */
#include <assert.h>
#include <zlib.h>

#include "../unit/input/reader_dump.h"
#include "support/avx2.h"

enum { MAX_TEXT_BYTES = 60000, PAST_ANY_MARK = 300, PAST_USUAL_REACH = 5000 };

static void add_stored_member(Buffer *file, bool bgzf, const char *text, size_t size) {
    uint16_t last = (uint16_t)(size + 30), lengths[] = {(uint16_t)size, (uint16_t)~size};
    uint32_t trailer[] = {(uint32_t)crc32(0, (const Bytef *)text, (uInt)size), (uint32_t)size};
    add_bytes(file, "\x1f\x8b\x08\4\0\0\0\0\0\xff\6\0", 12);
    add_bytes(file, bgzf ? "BC\2\0" : "xx\2\0", 4);
    add_bytes(file, &last, sizeof last);
    add_text(file, "\1");
    add_bytes(file, lengths, sizeof lengths);
    add_bytes(file, text, size);
    add_bytes(file, trailer, sizeof trailer);
}

/* A block ends where BGZF gives way to ordinary gzip. The blanks keep the text from being taken for another format. */
static bool read_in_two_blocks(const uint8_t *data, size_t size, size_t first_size, Buffer *lines) {
    Buffer first = {0}, second = {0}, text = {0};
    add_run(&first, ' ', PAST_ANY_MARK);
    add_bytes(&first, data + 2, first_size);
    add_stored_member(&text, true, first.data, first.size);
    add_bytes(&second, data + 2 + first_size, size - 2 - first_size);
    add_run(&second, '\n', data[1] % 2 ? PAST_USUAL_REACH : 0);
    add_stored_member(&text, false, second.data, second.size);
    MemoryFile file = memory_file(text.data, text.size);
    ReaderOptions options = {.paths = {file.path},
                             .interleaved = (data[0] & 9) == 1,
                             .mixed = (data[0] & 9) == 9,
                             .phred64 = data[0] & 2,
                             .copy_comments = data[0] & 4};
    Error error;
    bool ok = dump_reads(&options, 1 + data[0] / 16, lines, &error);
    close(file.descriptor);
    buffer_free(&first);
    buffer_free(&second);
    buffer_free(&text);
    return ok;
}

static void check_lines(const char *line) {
    for (; *line; line = strchr(line, '\n') + 1) {
        size_t name_length = strcspn(line, " @\t\n");
        assert(name_length > 0 && name_length <= MAX_NAME_LENGTH && line[name_length] == ' ');
        const char *bases = line + name_length + 1, *rest = bases + strspn(bases, "ACGTNRYSWKMBDHV");
        assert(*rest == ' ' || *rest == '\t' || *rest == '\n');
        assert(*rest != ' ' || strcspn(rest + 1, " \t\n") == (size_t)(rest - bases));
        for (const char *letter = line; *letter != '\n'; letter++)
            assert(*letter == '\t' || (*letter >= ' ' && *letter <= '~'));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2 || size > MAX_TEXT_BYTES)
        return 0;
    Buffer whole = {0}, split = {0};
    bool ok = read_in_two_blocks(data, size, 0, &whole);
    bool had_avx2 = use_avx2;
    use_avx2 = false;
    bool split_ok = read_in_two_blocks(data, size, (size - 2) * data[1] / UINT8_MAX, &split);
    use_avx2 = had_avx2;
    assert(ok == split_ok && same_bytes(&whole, &split));
    add_run(&whole, 0, 1);
    check_lines(whole.data);
    buffer_free(&whole);
    buffer_free(&split);
    return 0;
}
