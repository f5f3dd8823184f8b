/* Any bytes as a sample sheet. A lane that is accepted has a file, and gives one header line. */
#include <assert.h>

#include "../unit/input_fixture.h"
#include "output.h"
#include "sample_sheet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MemoryFile file = memory_file(data, size);
    SampleSheet sheet = {0};
    Error error;
    bool ok = sample_sheet_read(file.path, &sheet, &error);
    assert(!ok || sheet.count > 0);
    for (const SheetRow *row = sheet.rows; ok && row < sheet.rows + sheet.count; row++) {
        assert(*row->paths[0] && strncmp(row->read_group, "@RG\tID:", strlen("@RG\tID:")) == 0);
        ReadGroup group;
        Buffer lines = {0};
        if (read_group_parse(row->read_group, &group, &error)) {
            bool added = header_lines_add(&lines, group.line, strlen(group.line), false, &error);
            assert(added && *group.id && strcspn(lines.data, "\r\n") == lines.size - 1);
        }
        read_group_free(&group);
        buffer_free(&lines);
    }
    sample_sheet_free(&sheet);
    close(file.descriptor);
    return 0;
}
