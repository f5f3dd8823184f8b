/* Any bytes as a sample sheet. A lane that is accepted has a file, and gives one header line. */
#include <assert.h>

#include "../unit/input/input_fixture.h"
#include "input/sample_sheet.h"
#include "output/header_lines.h"
#include "support/log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MemoryFile file = memory_file(data, size);
    SampleSheet sheet = {0};
    Error error;
    log_set_level(LOG_ERRORS);
    bool ok = sample_sheet_read(file.path, NULL, &sheet, &error);
    assert(!ok || sheet.count > 0);
    for (const SheetRow *row = sheet.rows; ok && row < sheet.rows + sheet.count; row++) {
        assert(*row->paths[0] && strncmp(row->read_group, "@RG\tID:", strlen("@RG\tID:")) == 0);
        Buffer lines = {0};
        bool added = header_lines_add(&lines, row->read_group, strlen(row->read_group), false, &error);
        assert(added && strcspn(lines.data, "\r\n") == lines.size - 1);
        buffer_free(&lines);
    }
    sample_sheet_free(&sheet);
    close(file.descriptor);
    return 0;
}
