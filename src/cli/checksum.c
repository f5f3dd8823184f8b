#include "checksum.h"

#include <libdeflate.h>

#include "support/version.h"

/* A row with any other effect, or with none, doesn't compile. */
#define VALUES_OF_SAME_RECORDS
#define VALUES_OF_MERGE_CHECKS
#define VALUES_OF_CHANGES(...) __VA_ARGS__,

uint32_t checksum_options(const RunOptions *run) {
    const int64_t values[] = {
#define ROW(id, effect, ...) VALUES_OF_##effect
#include "options.def"
    };
    return libdeflate_crc32(libdeflate_crc32(0, ALIGNER_VERSION, sizeof ALIGNER_VERSION), values, sizeof values);
}
