/* `info`: one fact a line, as "name: value", for people and for grep; or a sample sheet's lanes, for scripts. */
#include <htslib/hts.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "align/align.h"
#include "commands.h"
#include "input/sample_sheet.h"
#include "support/log.h"
#include "support/version.h"

/* Rounded up, so that what is printed is enough. A mebibyte is the M of --gpu-memory. */
static uint64_t mebibytes(uint64_t bytes) {
    return (bytes + (1 << 20) - 1) >> 20;
}

static void print_build(void) {
    (void)printf("version: %s\nhtslib: %s\nCUDA: ", ALIGNER_VERSION, hts_version());
    CardCode code = card_code();
    if (code.cuda_version == 0)
        (void)fputs("none", stdout);
    else
        (void)printf("%d.%d\ncompute capabilities:", code.cuda_version / 1000, code.cuda_version % 1000 / 10);
    for (int i = 0; i < code.architecture_count; i++)
        (void)printf(" %d.%d", code.architectures[i] / 100, code.architectures[i] % 100 / 10);
    (void)fputs("\nvector sets on this CPU:", stdout);
    const char *choice = OPTIONS[OPTION_VECTORS].value;
    for (VectorSet vectors = VECTORS_PORTABLE; vectors <= VECTORS_AVX512; vectors++) {
        choice += strcspn(choice, "|") + 1;
        if (cpu_has_vectors(vectors))
            (void)printf(" %.*s", (int)strcspn(choice, "|"), choice);
    }
    (void)putchar('\n');
}

static void print_cards(void) {
    Error problem;
    int count = 0;
    if (!card_count(&count, &problem)) {
        (void)printf("\ncards: 0 (%s)\n", problem.message);
        return;
    }
    (void)printf("\ncards: %d\n", count);
    for (int card = 0; card < count; card++) {
        CardInfo info;
        if (card_open(card, &info, &problem))
            (void)printf("GPU %d: %s, %zu of %zu MiB free\n", card, info.name, info.free_bytes >> 20,
                         info.total_bytes >> 20);
        else
            (void)printf("GPU %d: unusable (%s)\n", card, problem.message);
    }
}

static void print_index(const char *path, const Index *index) {
    IndexSummary summary = index_summary(index);
    (void)printf("\nindex: %s\nformat version: %" PRIu32 "\nbisulfite: %s\n", path, summary.format_version,
                 summary.bisulfite ? "yes" : "no");
    (void)printf("contigs: %" PRIu32 "\nALT contigs: %" PRIu32 "\nbases: %" PRIu64 "\nfile bytes: %" PRIu64 "\n",
                 summary.contigs, summary.alt_contigs, summary.bases, summary.file_bytes);
    (void)printf("local haplotypes: %" PRIu64 "\n", summary.haplotypes);
    (void)printf("host memory, seeding on a GPU: %" PRIu64 " MiB, and the batches\n"
                 "host memory, seeding on the CPU: %" PRIu64 " MiB, and the batches\n",
                 mebibytes(summary.reference_bytes), mebibytes(summary.file_bytes));
    (void)printf("GPU memory, seeding on a GPU: %" PRIu64 " MiB at least\n"
                 "GPU memory, seeding on the CPU: %" PRIu64 " MiB at least\n",
                 mebibytes(gpu_least_bytes(index, true)), mebibytes(gpu_least_bytes(index, false)));
}

static bool describe_index(const Arguments *arguments, Error *error) {
    const char *name = arguments->values[OPTION_INDEX];
    char *path = index_find(name, given(arguments, OPTION_INFO_BISULFITE), error);
    if (!path && name)
        return false;
    if (!path) {
        (void)printf("\nindex: none (%s)\n", error->message);
        return true;
    }
    int threads = 0;
    Index *index = read_threads(arguments, &threads, error) ? index_open(path, threads, error) : NULL;
    bool is_open = index != NULL;
    if (is_open)
        print_index(path, index);
    index_free(index);
    free(path);
    return is_open;
}

static bool list_lanes(const char *path, const char *sample, Error *error) {
    if (strpbrk(path, "\t\n"))
        return FAIL(error, "the sheet's path holds a tab or a line break, which the list can't show; rename it");
    SampleSheet sheet = {0};
    bool ok = sample_sheet_read(path, sample, &sheet, error) && sample_sheet_check_files(&sheet, path, error);
    for (int i = 0; ok && i < sheet.count; i++) {
        const SheetRow *row = &sheet.rows[i];
        (void)printf("%d\t%s\t%s\t%s\t%s\n", row->line, row->sample, row->paths[0], row->paths[1] ? row->paths[1] : "",
                     row->read_group);
    }
    sample_sheet_free(&sheet);
    return ok;
}

ExitStatus info_command(const Arguments *arguments, Error *error) {
    log_set_level(LOG_WARNINGS);
    const char *sheet = arguments->values[OPTION_SAMPLE_SHEET];
    if (sheet)
        return list_lanes(sheet, arguments->values[OPTION_SAMPLE], error) ? EXIT_OK : EXIT_FAILED;
    print_build();
    print_cards();
    (void)fflush(stdout); /* before any message about the index */
    return describe_index(arguments, error) ? EXIT_OK : EXIT_FAILED;
}
