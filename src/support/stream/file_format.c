#include "file_format.h"

#include <string.h>

typedef struct {
    size_t offset, length;
    const char *mark, *description;
} Format;

static const Format FORMATS[] = {
    {0, 6, "\3757zXZ\0", "compressed with xz; unpack it with `xz -dc`"},
    {0, 3, "BZh", "compressed with bzip2; unpack it with `bzip2 -dc`"},
    {0, 4, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it with `zstd -dc`"},
    {0, 4, "\x50\x2a\x4d\x18", "compressed with zstd; unpack it with `zstd -dc`"},
    {0, 4, "\x04\x22\x4d\x18", "compressed with lz4; unpack it with `lz4 -dc`"},
    {0, 2, "\x1f\x8b", "compressed with gzip twice; unpack it once with `gzip -dc`"},
    {0, 4, "PK\3\4", "a zip archive; unpack it with `unzip`"},
    {0, 4, "7z\xbc\xaf", "a 7-Zip archive; unpack it with `7z x`"},
    {256, 6, "\0ustar", "a tar archive; unpack it with `tar xf`"},
    {0, 4, "BAM\1", "BAM, in a form or a place where it can't be read; convert it with `samtools fastq`"},
    {0, 4, "CRAM", "CRAM, in a form or a place where it can't be read; convert it with `samtools fastq`"},
    {0, 7, "@HD\tVN:", "SAM; convert it with `samtools fastq`"},
    {0, 7, "@SQ\tSN:", "SAM; convert it with `samtools fastq`"},
    {0, 8, "NCBI.sra", "an SRA archive; convert it with `fasterq-dump`"},
    {0, 2, "\xff\xfe", "UTF-16 text; convert it with `iconv -f UTF-16 -t UTF-8`"},
    {0, 2, "\xfe\xff", "UTF-16 text; convert it with `iconv -f UTF-16 -t UTF-8`"},
};

bool refuse_known_format(const char *name, const void *bytes, size_t size, Error *error) {
    for (const Format *format = FORMATS; format < FORMATS + sizeof FORMATS / sizeof *FORMATS; format++)
        if (size >= format->offset + format->length &&
            memcmp((const char *)bytes + format->offset, format->mark, format->length) == 0)
            return FAIL(error, "%s is %s", name, format->description);
    return true;
}
