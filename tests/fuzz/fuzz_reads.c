/*
 * Any bytes as a file of reads. Accepted reads must be valid for SAM, and the outcome must not depend on where a block
 * ends. The first byte chooses the options, and the second where the block ends.
 */
#include <assert.h>

#include "../unit/reader_dump.h"
#include "input/stream/block_queue.h"

enum { PAST_ANY_MARK = 300 };

/* The blanks before the text move it within its block, and keep it from being taken for another format. */
static bool read_after_blanks(const uint8_t *data, size_t size, size_t blanks, Buffer *lines) {
    Buffer text = {0};
    add_run(&text, ' ', blanks);
    add_bytes(&text, data + 2, size - 2);
    MemoryFile file = memory_file(text.data, text.size);
    ReaderOptions options = {
        .paths = {file.path}, .interleaved = data[0] & 1, .phred64 = data[0] & 2, .copy_comments = data[0] & 4};
    Error error;
    bool ok = dump_reads(&options, 1 + data[0] / 8, lines, &error);
    close(file.descriptor);
    buffer_free(&text);
    return ok;
}

static void check_lines(const char *line) {
    for (; *line; line = strchr(line, '\n') + 1) {
        size_t name_length = strcspn(line, " @\t\n");
        assert(name_length > 0 && name_length <= MAX_NAME_LENGTH && line[name_length] == ' ');
        const char *bases = line + name_length + 1, *rest = bases + strspn(bases, "ACGTNRYSWKMBDHV");
        assert(rest - bases <= MAX_READ_LENGTH && (*rest == ' ' || *rest == '\t' || *rest == '\n'));
        assert(*rest != ' ' || strcspn(rest + 1, " \t\n") == (size_t)(rest - bases));
        for (const char *letter = line; *letter != '\n'; letter++)
            assert(*letter == '\t' || (*letter >= ' ' && *letter <= '~'));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2 || size > BLOCK_BYTES / 2)
        return 0;
    Buffer whole = {0}, split = {0};
    bool ok = read_after_blanks(data, size, PAST_ANY_MARK, &whole);
    bool split_ok = read_after_blanks(data, size, BLOCK_BYTES - (size - 2) * data[1] / UINT8_MAX, &split);
    assert(ok == split_ok && same_bytes(&whole, &split));
    add_run(&whole, 0, 1);
    check_lines(whole.data);
    buffer_free(&whole);
    buffer_free(&split);
    return 0;
}
