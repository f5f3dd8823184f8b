/* Any bytes as GTF or GFF3. A name that is cut from a line can stand in a table or a header. */
#include <assert.h>

#include "../unit/input/input_fixture.h"
#include "genes/feature_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const KEYS[] = {"ID", "gene_id"};
    MemoryFile copy = memory_file(data, size);
    FeatureFile file;
    Feature feature;
    Error error;
    bool ok = feature_file_open(&file, copy.path, 1, &error);
    while (ok && feature_file_next(&file, &feature, &error) && !file.ended) {
        char *values[2];
        ok = cut_attributes(feature.attributes, KEYS, values);
        for (int i = 0; ok && i < 2; i++)
            if (values[i]) {
                unescape(values[i]);
                assert(feature.start >= 0 && *values[i] && !strpbrk(values[i], "\t\r\n"));
            }
    }
    feature_file_close(&file);
    close(copy.descriptor);
    return 0;
}
