/* A tally of BAM records, for a merge. Those that aren't primary count by their flags, as in samtools flagstat. */
#include "batch/alignment_tags.h"
#include "batch/mates.h"
#include "statistics/statistics.h"
#include "statistics/tally_fragment.h"
#include "support/prefetch.h"

enum { RECORDS_AHEAD = 8 }; /* whose bases of the reference are being fetched */

typedef char ReadLetters[MAX_READ_LENGTH + READ_TEXT_SLACK];

static Mapping mapping_of(const char *record, ReadLetters letters) {
    BamCore core = record_core(record);
    bool reverse = core.flags & BAM_FREVERSE;
    if (core.length <= MAX_READ_LENGTH)
        decode_bases(record_qualities(record) - (core.length + 1) / 2, core.length, reverse, letters);
    return (Mapping){.bases = letters,
                     .length = (int)core.length,
                     .tail = record_tail(record),
                     .is_mapped = !(core.flags & BAM_FUNMAP),
                     .reverse = reverse,
                     .proper = core.flags & BAM_FPAIRED && core.flags & BAM_FPROPER_PAIR,
                     .mapq = core.mapq,
                     .conversion = record_conversion(record),
                     .contig = (uint32_t)core.place.contig,
                     .position = core.place.position,
                     .five_prime =
                         core.place.position + (reverse && !(core.flags & BAM_FUNMAP) ? record_span(record) : 0),
                     .cigar = record_name(record) + core.name_size,
                     .cigar_length = core.cigar_length};
}

/* It is tallied as a single read, and its flags tell the rest. */
static void count_orphan(Counters *counters, BamCore core) {
    bool both_mapped = !(core.flags & (BAM_FUNMAP | BAM_FMUNMAP));
    bool is_elsewhere = both_mapped && core.place.contig != core.mate_place.contig;
    counters->paired++;
    counters->both_mapped += both_mapped;
    counters->singletons += !both_mapped && !(core.flags & BAM_FUNMAP);
    counters->mate_elsewhere += is_elsewhere;
    counters->mate_elsewhere_confident += is_elsewhere && core.mapq >= CONFIDENT_MAPQ;
    counters->orphans++;
    counters->orphan_ends[0] += !!(core.flags & BAM_FREAD1);
    counters->orphan_ends[1] += !!(core.flags & BAM_FREAD2);
}

/* Under -M, a split read's further parts are secondary, and have an SA tag. */
static void count_other_record(Counters *counters, const char *record, bool follows_mapped_primary) {
    int flags = record_core(record).flags;
    ++*(flags & BAM_FSECONDARY ? &counters->secondary : &counters->supplementary);
    counters->unmapped_others += !!(flags & BAM_FUNMAP);
    counters->split += follows_mapped_primary && (!(flags & BAM_FSECONDARY) || record_tag(record, "SA"));
}

/* Returns the next record. */
static const char *fetch_reference(const Reference *reference, const char *record) {
    BamCore core = record_core(record);
    if (!(core.flags & BAM_FUNMAP))
        prefetch_bytes(
            (const char *)&reference->words[(reference->contigs[core.place.contig].start + core.place.position) >> 6],
            2 * CACHE_LINE);
    return record + record_size(record);
}

void tally_records(Tally *tally, const char *records, size_t size, bool has_mates) {
    TallySums sums = tally_sums(tally);
    Counters *counters = sums.counters;
    const char *end = records + size, *ahead = tally->contigs ? records : end;
    ReadLetters letters[2];
    Mapping reads[2] = {0};
    bool follows_mapped_primary = false;
    for (const char *record = records; record < end; record += record_size(record)) {
        for (int i = record == records ? RECORDS_AHEAD : 1; i > 0 && ahead < end; i--)
            ahead = fetch_reference(&sums.reference, ahead);
        BamCore core = record_core(record);
        counters->flagged_duplicates[!record_is_primary(record)] += !!(core.flags & BAM_FDUP);
        if (!record_is_primary(record)) {
            count_other_record(counters, record, follows_mapped_primary);
            follows_mapped_primary = false;
            continue;
        }
        follows_mapped_primary = !(core.flags & BAM_FUNMAP);
        int mate = has_mates ? record_mate_number(record) : 0;
        reads[mate == 2] = mapping_of(record, letters[mate == 2]);
        if (mate != 1)
            tally_fragment(&sums, &reads[0], mate == 2 ? &reads[1] : NULL);
        if (!has_mates && core.flags & BAM_FPAIRED)
            count_orphan(counters, core);
    }
}
