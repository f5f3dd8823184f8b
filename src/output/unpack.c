#include "unpack.h"

#include "batch/bam_record.h"
#include "put.h"

/* In memory, htslib pads the name so that the CIGAR is aligned. */
bool unpack_record(const char *record, Buffer *data, bam1_t *unpacked, Error *error) {
    BamHead head = record_head(record);
    const char *rest = record_name(record);
    size_t size = record_size(record) - sizeof head, padding = -(size_t)head.name_size % sizeof(uint32_t);
    if (!buffer_reserve(data, size + padding, error))
        return false;
    char *end = put_bytes(put_bytes(data->data, rest, head.name_size), "\0\0\0", padding);
    put_bytes(end, rest + head.name_size, size - head.name_size);
    *unpacked = (bam1_t){
        .core = {.tid = head.place.contig,
                 .pos = head.place.position,
                 .bin = head.bin,
                 .qual = head.mapq,
                 .flag = head.flags,
                 .l_qname = (uint16_t)(head.name_size + padding),
                 .l_extranul = (uint8_t)padding,
                 .n_cigar = head.cigar_length,
                 .l_qseq = (int32_t)head.length,
                 .mtid = head.mate_place.contig,
                 .mpos = head.mate_place.position,
                 .isize = head.template_length},
        .data = (uint8_t *)data->data,
        .l_data = (int)(size + padding),
        .m_data = (uint32_t)data->capacity,
        .mempolicy = BAM_USER_OWNS_STRUCT | BAM_USER_OWNS_DATA,
    };
    return true;
}
