#include "support/read_file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <htslib/hfile.h>
#include <htslib/sam.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "support/starts_with.h"
#include "support/stream.h"

enum { OPENING_BYTES = 4096 };

/* Every BAM or CRAM file that a run writes names contigs. htslib gets a descriptor, as it reads meanings into paths. */
static bool names_no_contigs(const char *path) {
    hts_set_log_level(HTS_LOG_OFF);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    hFILE *stream = descriptor < 0 ? NULL : hdopen(descriptor, "r");
    htsFile *file = stream ? hts_hopen(stream, "-", "r") : NULL;
    sam_hdr_t *header = file ? sam_hdr_read(file) : NULL;
    bool has_none = header && sam_hdr_nref(header) == 0;
    sam_hdr_destroy(header);
    if (file)
        (void)hts_close(file);
    else if (stream)
        hclose_abruptly(stream);
    else if (descriptor >= 0)
        close(descriptor);
    return has_none;
}

static ReadFileKind kind_of_text(const char *text) {
    text += starts_with(text, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK_BYTES : 0;
    text += strspn(text, " \t\r\n");
    if (*text == '@')
        return fnmatch("\\@@(HD|SQ|RG|PG|CO)\t*", text, FNM_EXTMATCH) == 0 ? READ_FILE_NONE : READ_FILE_FASTQ;
    return *text == '>' ? READ_FILE_FASTA : READ_FILE_NONE;
}

ReadFileKind read_file_kind(const char *path) {
    struct stat status;
    gzFile file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? gzopen(path, "rbe") : NULL;
    if (!file)
        return READ_FILE_NONE;
    char opening[OPENING_BYTES + 1] = "";
    (void)gzread(file, opening, OPENING_BYTES);
    (void)gzclose(file);
    if (starts_with(opening, "BAM\1") || starts_with(opening, "CRAM"))
        return names_no_contigs(path) ? READ_FILE_UNALIGNED_BAM : READ_FILE_NONE;
    /* pzstd starts with a skippable frame, the last of these. */
    static const char *const MAGIC[] = {"BZh", "\3757zXZ", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"};
    for (size_t i = 0; i < sizeof MAGIC / sizeof *MAGIC; i++)
        if (starts_with(opening, MAGIC[i]))
            return READ_FILE_COMPRESSED;
    return kind_of_text(opening);
}

const char *read_file_contents(ReadFileKind kind) {
    static const char *const CONTENTS[] = {
        [READ_FILE_NONE] = "no reads",
        [READ_FILE_FASTQ] = "FASTQ reads",
        [READ_FILE_FASTA] = "FASTA sequences",
        [READ_FILE_UNALIGNED_BAM] = "reads as unaligned BAM or CRAM",
        [READ_FILE_COMPRESSED] = "compressed data that may be reads",
    };
    return CONTENTS[kind];
}
