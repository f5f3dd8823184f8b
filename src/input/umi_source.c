#include "input/umi_source.h"

#include <ctype.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "batch/umi.h"
#include "support/limits.h"

/* Each returns what is wrong, or NULL. */
static const char *parse_segment(const char **text, ReadSegment *segment) {
    char *end = NULL;
    long length = **text == '+' ? REST_OF_READ : strtol(*text, &end, 10);
    const char *kind = end ? end : *text + 1;
    if (end && (length < 1 || length > MAX_READ_LENGTH))
        return "each segment starts with its length, or with + for the rest of the read";
    if (!*kind || !strchr("TMBS", toupper((unsigned char)*kind)))
        return "each length is followed by T (template), M (UMI), B (sample barcode) or S (skip)";
    *segment = (ReadSegment){(uint16_t)toupper((unsigned char)*kind), (uint16_t)length};
    *text = kind + 1;
    if (!end && **text && **text != ',')
        return "only a read's last segment may have the length +";
    return !end && strchr("MB", segment->kind) ? "M and B need a fixed length" : NULL;
}

static const char *parse_structure(const char **text, ReadStructure *structure, int *umi_length) {
    int templates = 0;
    for (ReadSegment *segment = structure->segments; **text && **text != ','; segment++) {
        const char *problem = segment == structure->segments + MAX_SEGMENTS ? "a read has too many segments"
                                                                            : parse_segment(text, segment);
        if (problem)
            return problem;
        templates += segment->kind == 'T';
        if (segment->kind == 'M')
            *umi_length += segment->length + (*umi_length > 0);
    }
    return templates == 1 ? NULL : "each read needs exactly one T segment";
}

static const char *parse_structures(const char *text, UmiSource *source) {
    int umi_length = 0;
    do {
        if (source->structure_count == 2)
            return "there is one for read 1 and one for read 2, and no more";
        const char *problem = parse_structure(&text, &source->structures[source->structure_count++], &umi_length);
        if (problem)
            return problem;
    } while (*text++ == ',');
    return umi_length == 0 ? "no segment is M, the UMI" : umi_length > MAX_UMI_LENGTH ? "a UMI has " UMI_FORM : NULL;
}

bool umi_source_parse(const char *text, UmiSource *source, Error *error) {
    *source = (UmiSource){.place = !strcmp(text, "name")      ? UMI_IN_NAME
                                   : !strcmp(text, "tag")     ? UMI_IN_TAG
                                   : !strcmp(text, "adapter") ? UMI_IN_ADAPTER
                                                              : UMI_NONE};
    if (source->place)
        return true;
    bool may_be_structure = (isdigit((unsigned char)*text) || *text == '+') && !strpbrk(text, "./_");
    if (may_be_structure) {
        source->place = UMI_IN_BASES;
        const char *problem = parse_structures(text, source);
        return !problem || FAIL(error, "--umi %.200s is not a read structure such as 5M2S+T,5M2S+T: %s", text, problem);
    }
    *source = (UmiSource){.place = UMI_IN_FILE, .path = text};
    return strpbrk(text, "./") || access(text, F_OK) == 0 ||
           FAIL(error,
                "--umi takes name, tag, a read structure such as 5M2S+T,5M2S+T, adapter, or a FASTQ file, not '%.200s'",
                text);
}

/* An adapter with N's is a read structure, whose plain bases are skipped. Returns what is wrong, or NULL. */
static const char *adapter_structure(const char *letters, ReadStructure *structure) {
    int umi_length = 0;
    const char *end = letters + strcspn(letters, ",");
    for (ReadSegment *segment = structure->segments; strcspn(letters, "Nn") < (size_t)(end - letters); segment++) {
        bool is_umi = toupper((unsigned char)*letters) == 'N';
        size_t length = is_umi ? strspn(letters, "Nn") : strcspn(letters, "Nn");
        if (segment == structure->segments + MAX_SEGMENTS)
            return "it has too many runs of N";
        *segment = (ReadSegment){is_umi ? 'M' : 'S', (uint16_t)length};
        umi_length += is_umi ? (int)length + (umi_length > 0) : 0;
        letters += length;
    }
    return umi_length == 0 ? "it has no N" : umi_length > MAX_UMI_LENGTH ? "a UMI has " UMI_FORM : NULL;
}

bool umi_source_set_adapters(UmiSource *source, const char *text, Error *error) {
    if (!text)
        return FAIL(error, "--umi adapter needs --adapter, with N's where the UMI is");
    if (!adapters_parse(text, &source->adapter, error))
        return false;
    source->adapter.count = 1;
    const char *problem = adapter_structure(text, &source->structures[0]);
    return !problem ||
           FAIL(error, "--umi adapter takes the bases under the N's of --adapter's first sequence, but %s", problem);
}

int template_start(const ReadStructure *structure) {
    int start = 0;
    for (const ReadSegment *segment = structure->segments; segment->kind != 'T'; segment++)
        start += segment->length;
    return start;
}

uint32_t umi_structures_checksum(const UmiSource *source) {
    return libdeflate_crc32(0, source->structures, sizeof source->structures);
}
