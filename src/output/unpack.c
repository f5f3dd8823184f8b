#include "unpack.h"

#include "batch/bam_record.h"
#include "put.h"

/* In memory, htslib pads the name so that the CIGAR is aligned. */
bool unpack_record(const char *record, Buffer *data, bam1_t *unpacked, Error *error) {
    BamCore core = record_core(record);
    const char *rest = record_name(record);
    size_t size = record_size(record) - sizeof core, padding = -(size_t)core.name_size % sizeof(uint32_t);
    if (!buffer_reserve(data, size + padding, error))
        return false;
    char *end = put_bytes(put_bytes(data->data, rest, core.name_size), "\0\0\0", padding);
    put_bytes(end, rest + core.name_size, size - core.name_size);
    *unpacked = (bam1_t){
        .core = {.tid = core.place.contig,
                 .pos = core.place.position,
                 .bin = core.bin,
                 .qual = core.mapq,
                 .flag = core.flags,
                 .l_qname = (uint16_t)(core.name_size + padding),
                 .l_extranul = (uint8_t)padding,
                 .n_cigar = core.cigar_length,
                 .l_qseq = (int32_t)core.length,
                 .mtid = core.mate_place.contig,
                 .mpos = core.mate_place.position,
                 .isize = core.template_length},
        .data = (uint8_t *)data->data,
        .l_data = (int)(size + padding),
        .m_data = (uint32_t)data->capacity,
        .mempolicy = BAM_USER_OWNS_STRUCT | BAM_USER_OWNS_DATA,
    };
    return true;
}
