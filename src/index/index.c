/* An index in host memory. */
#include "index/index.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "alt.h"
#include "fingerprint.h"
#include "genome.h"
#include "support/log.h"

struct Index {
    IndexFile file; /* stays open, so that a later load reads the same index even when it has been replaced */
    Pages sections[SECTION_COUNT];
    const char **names;
    Reference reference;
    Buffer alt_blocks;
    Haplotypes haplotypes;
    FmIndex fm;
};

static bool load_sections(Index *index, Section first, Section last, int threads, Error *error) {
    for (Section section = first; section <= last; section++)
        if (!pages_reserve(&index->sections[section], index->file.sections[section].bytes, error) ||
            !index_file_read(&index->file, section, index->sections[section].data, threads, error))
            return false;
    return true;
}

static bool contigs_fill_reference(const Reference *reference) {
    int64_t end = REFERENCE_MARGIN;
    for (uint32_t i = 0; i < reference->contig_count; i++) {
        const Contig *contig = &reference->contigs[i];
        if (contig->start != end || contig->length <= 0 || contig->is_alt)
            return false;
        end += contig->length;
    }
    return length_with_margin(end) == reference->length;
}

static bool runs_are_in_order(const Index *index) {
    const LetterRun *runs = index->sections[SECTION_LETTER_RUNS].data;
    int64_t end = 0;
    for (uint64_t i = 0; i < index->file.header.run_count; i++) {
        if (runs[i].start < end || runs[i].length <= 0 || runs[i].start > index->reference.length - runs[i].length)
            return false;
        end = runs[i].start + runs[i].length;
    }
    return true;
}

static bool split_names(Index *index) {
    const char *name = index->sections[SECTION_NAMES].data, *end = name + index->file.header.name_bytes;
    for (uint32_t i = 0; i < index->reference.contig_count; i++) {
        index->names[i] = name;
        name = memchr(name, '\0', (size_t)(end - name));
        if (!name)
            return false;
        name++;
    }
    return name == end;
}

/* The contig of insertions leaves the reference that others see. */
static void take_panel(Index *index) {
    ((Contig *)index->sections[SECTION_CONTIGS].data)[--index->reference.contig_count].is_alt = true;
    index->haplotypes = (Haplotypes){.windows = index->sections[SECTION_WINDOWS].data,
                                     .alleles = index->sections[SECTION_ALLELES].data,
                                     .bases = index->sections[SECTION_ALLELE_BASES].data,
                                     .insertions = index->sections[SECTION_INSERTIONS].data,
                                     .insertion_count = (uint32_t)index->file.panel.insertions};
    log_info("the index has %" PRIu64 " local haplotypes", index->file.panel.haplotypes);
}

static bool load_reference(Index *index, int threads, Error *error) {
    const IndexHeader *header = &index->file.header;
    index->names = (const char **)allocate_zeroed(header->contig_count, sizeof *index->names, error);
    if (!index->names ||
        !load_sections(index, SECTION_CONTIGS, has_panel(header) ? SECTION_INSERTIONS : SECTION_WORDS, threads, error))
        return false;
    Contig *contigs = index->sections[SECTION_CONTIGS].data;
    index->reference = (Reference){.words = index->sections[SECTION_WORDS].data,
                                   .contigs = contigs,
                                   .length = (int64_t)header->reference_length,
                                   .contig_count = (uint32_t)header->contig_count};
    index->fm = (FmIndex){.rows = header_rows(header), .start_row = header->start_row};
    if (!contigs_fill_reference(&index->reference) || !runs_are_in_order(index) || !split_names(index))
        return index_file_refuse(&index->file, "is corrupt", error);
    if (has_panel(header))
        take_panel(index);
    return mark_alt_contigs(index->file.path, contigs, index->names, index->reference.contig_count, error);
}

Index *index_open(const char *path, int threads, Error *error) {
    Index *index = allocate_zeroed(1, sizeof *index, error);
    if (!index || !index_file_open(&index->file, path, error) || !fingerprint_check(&index->file, threads, error) ||
        !load_reference(index, threads, error)) {
        index_free(index);
        return NULL;
    }
    return index;
}

static bool is_bisulfite(const Index *index) {
    return index->file.header.flags & INDEX_FLAG_BISULFITE;
}

IndexSummary index_summary(const Index *index) {
    IndexSummary summary = {.format_version = index->file.header.version,
                            .contigs = index->reference.contig_count,
                            .file_bytes = index->file.bytes,
                            .haplotypes = index->file.panel.haplotypes,
                            .reference_bytes = index->file.sections[SECTION_BLOCKS].offset,
                            .bisulfite = is_bisulfite(index)};
    for (uint32_t i = 0; i < summary.contigs; i++) {
        summary.bases += (uint64_t)index->reference.contigs[i].length;
        summary.alt_contigs += index->reference.contigs[i].is_alt != 0;
    }
    return summary;
}

bool index_check_kind(const Index *index, bool bisulfite, Error *error) {
    if (bisulfite == is_bisulfite(index))
        return true;
    if (bisulfite)
        return FAIL(error, "%s is not a bisulfite index; build one with: aligner index --bisulfite REFERENCE.fa",
                    index->file.path);
    return FAIL(error, "%s is a bisulfite index; add --bisulfite, or name an ordinary index with -x", index->file.path);
}

void index_ignore_alt(Index *index) {
    Contig *contigs = index->sections[SECTION_CONTIGS].data;
    for (uint32_t i = 0; i < index->reference.contig_count; i++)
        contigs[i].is_alt = false;
}

bool index_lift_alt(Index *index, Error *error) {
    if (!read_alt_alignments(index->file.path, &index->reference, index->names, &index->alt_blocks, error))
        return false;
    index->haplotypes.alt_blocks = (const AltBlock *)index->alt_blocks.data;
    index->haplotypes.alt_block_count = (uint32_t)(index->alt_blocks.size / sizeof(AltBlock));
    return true;
}

bool index_load_fm(Index *index, int threads, Error *error) {
    if (index->fm.blocks)
        return true;
    if (!load_sections(index, SECTION_BLOCKS, SECTION_SAMPLES, threads, error))
        return false;
    index->fm.blocks = index->sections[SECTION_BLOCKS].data;
    index->fm.superblocks = index->sections[SECTION_SUPERBLOCKS].data;
    index->fm.sample_ranks = index->sections[SECTION_SAMPLE_RANKS].data;
    index->fm.samples = index->sections[SECTION_SAMPLES].data;
    return true;
}

void index_free(Index *index) {
    if (!index)
        return;
    for (int section = 0; section < SECTION_COUNT; section++)
        pages_free(&index->sections[section]);
    free((void *)index->names);
    buffer_free(&index->alt_blocks);
    index_file_close(&index->file);
    free(index);
}

const IndexFile *file_of_index(const Index *index) {
    return &index->file;
}

const Reference *index_reference(const Index *index) {
    return &index->reference;
}

Reference index_searched_reference(const Index *index) {
    Reference searched = index->reference;
    searched.contig_count = (uint32_t)index->file.header.contig_count;
    return searched;
}

const Haplotypes *index_haplotypes(const Index *index) {
    return &index->haplotypes;
}

uint32_t index_checksum_haplotypes(const Index *index, uint32_t checksum) {
    const IndexFile *file = &index->file;
    size_t first = file->sections[SECTION_WINDOWS].first_chunk, end = file->sections[SECTION_BLOCKS].first_chunk;
    checksum = libdeflate_crc32(checksum, file->checksums + first, (end - first) * sizeof *file->checksums);
    for (uint32_t i = 0; i < index->haplotypes.alt_block_count; i++)
        checksum = libdeflate_crc32(checksum, &index->haplotypes.alt_blocks[i], offsetof(AltBlock, line));
    return checksum;
}

const FmIndex *index_fm(const Index *index) {
    return &index->fm;
}

const char *index_contig_name(const Index *index, uint32_t contig) {
    return index->names[contig];
}

const char *const *index_contig_names(const Index *index) {
    return index->names;
}

ReferenceText index_reference_text(const Index *index) {
    return (ReferenceText){index->names, index->sections[SECTION_LETTER_RUNS].data, index->file.header.run_count};
}

const uint8_t *index_contig_md5(const Index *index, uint32_t contig) {
    return (const uint8_t *)index->sections[SECTION_DIGESTS].data + (size_t)contig * MD5_BYTES;
}

size_t gpu_index_bytes(const Index *index, int sample_stride) {
    size_t bytes = index->alt_blocks.size;
    for (Section section = SECTION_CONTIGS; section < SECTION_COUNT; section++)
        bytes += bytes_on_card(&index->file, section, sample_stride);
    return bytes;
}

static void restore_rare_letters(const Index *index, int64_t position, int64_t end, char *letters) {
    ReferenceText text = index_reference_text(index);
    const LetterRun *runs = text.runs;
    for (size_t i = first_run_from(&text, position); i < text.run_count && runs[i].start < end; i++) {
        int64_t from = max_int64(runs[i].start, position), to = min_int64(runs[i].start + runs[i].length, end);
        memset(letters + (from - position), runs[i].letter, (size_t)(to - from));
    }
}

void index_letters(const Index *index, int64_t position, size_t count, char *letters) {
    bool any_ambiguous = false;
    for (size_t done = 0; done < count; done += 64) {
        BaseWord bases = bases_from(index->reference.words, position + (int64_t)done);
        int size = count - done < 64 ? (int)(count - done) : 64;
        for (int i = 0; i < size; i += 8) {
            uint64_t eight = spell_bases(spread_byte(bases.low >> i), spread_byte(bases.high >> i));
            if (size - i >= 8)
                memcpy(letters + done + i, &eight, 8);
            else
                for (int j = i; j < size; j++, eight >>= 8)
                    letters[done + (size_t)j] = (char)eight;
        }
        for (uint64_t ambiguous = bases.ambiguous & low_bits(size); ambiguous; ambiguous &= ambiguous - 1) {
            letters[done + (size_t)lowest_bit(ambiguous)] = 'N';
            any_ambiguous = true;
        }
    }
    if (any_ambiguous)
        restore_rare_letters(index, position, position + (int64_t)count, letters);
}
