/* The log's lines of progress, and its summary of a run. */
#include "progress.h"

#include <stdio.h>
#include <sys/resource.h>

#include "support/log.h"

typedef struct {
    char text[48];
} Text;

static Text with_commas(uint64_t number) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%llu", (unsigned long long)number);
    Text result = {""};
    for (int i = 0, out = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            result.text[out++] = ',';
        result.text[out++] = digits[i];
    }
    return result;
}

static uint64_t fragments(const Progress *progress) {
    return progress->reads / (progress->paired ? 2 : 1);
}

static const char *unit(const Progress *progress) {
    return progress->paired ? "pair" : "read";
}

static Text rate(const Progress *progress, double seconds) {
    return with_commas((uint64_t)((double)fragments(progress) / (seconds + 1e-9)));
}

static Text time_left(double elapsed, double share_done) {
    Text result = {""};
    if (share_done > 0 && share_done <= 1) {
        long seconds = (long)(elapsed * (1 - share_done) / share_done + 0.5);
        (void)snprintf(result.text, sizeof result.text, ", %d%% done, %ld:%02ld:%02ld left", (int)(100 * share_done),
                       seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    return result;
}

void progress_start_pass(Progress *progress) {
    progress->pass_since = progress->last_line = clock_seconds();
    progress->aligning_since = progress->aligning_since > 0 ? progress->aligning_since : progress->pass_since;
    progress->reads = 0;
}

void progress_add_batch(Progress *progress, uint32_t reads, double share_done) {
    progress->reads += reads;
    if (!log_progress_is_due(&progress->last_line))
        return;
    double elapsed = progress->last_line - progress->pass_since;
    log_progress("%s %ss, %s a second%s", with_commas(fragments(progress)).text, unit(progress),
                 rate(progress, elapsed).text, time_left(elapsed, share_done).text);
}

static void log_sort(const Progress *progress, double now) {
    const DuplicateCounts *duplicates = sort_duplicate_counts(progress->sort);
    if (duplicates) {
        LibraryCounts totals = duplicate_totals(duplicates);
        log_info("duplicates: %s reads (%.2f%% of the mapped ones), %s of them optical",
                 with_commas(duplicate_reads(&totals)).text, percent(duplicate_reads(&totals), examined_reads(&totals)),
                 with_commas(2 * totals.optical_duplicates).text);
    }
    if (sort_spilled_bytes(progress->sort) > 0)
        log_info("sort: %.1f MiB in temporary files; a larger --sort-memory would spare them",
                 (double)sort_spilled_bytes(progress->sort) / (1 << 20));
    log_profile("after the last read: %.2f s to mark and split, and %.2f s to sort and write",
                progress->sorted_output_since - progress->marking_since, now - progress->sorted_output_since);
}

static void log_counts(const Progress *progress) {
    const Counters *counts = &progress->tally->counters;
    char proper[96] = "";
    if (progress->paired || counts->paired > 0)
        (void)snprintf(proper, sizeof proper, ", %s in proper pairs (%.2f%%)", with_commas(counts->proper).text,
                       percent(counts->proper, counts->paired));
    log_info("reads: %s in all, %s mapped (%.2f%%)%s, %s split", with_commas(counts->reads).text,
             with_commas(counts->mapped).text, percent(counts->mapped, counts->reads), proper,
             with_commas(counts->split).text);
}

static void log_rna(const Progress *progress) {
    const RnaFigures *rna = progress->rna;
    char exonic[64] = "";
    if (placed_bases(rna) > 0)
        (void)snprintf(exonic, sizeof exonic, "; %.1f%% of the former's bases are in exons",
                       percent(rna->bases[IN_EXON], placed_bases(rna)));
    log_info("fragments: %.2f%% have one place and %.2f%% several%s", percent(rna->unique, all_fragments(rna)),
             percent(rna->multiple, all_fragments(rna)), exonic);
    log_info("strandedness: %s (read 1 is on the transcript's strand in %.1f%% of %s fragments)",
             strandedness_name(infer_strandedness(rna)), percent(rna->sense, rna->sense + rna->antisense),
             with_commas(rna->sense + rna->antisense).text);
}

/* What no stage was charged with is nearly all spent by the threads that read and inflate ahead. */
static void log_cpu_time(const Progress *progress) {
    const double *cpu = progress->cpu_seconds;
    double ahead = progress->aligning_cpu_seconds;
    for (int activity = 0; activity < ACTIVITIES; activity++)
        ahead -= cpu[activity];
    log_profile(
        "CPU seconds by stage: read %.2f, parse %.2f, CPU align %.2f, driving GPUs %.2f, encode %.2f, write %.2f; "
        "and reading ahead %.2f",
        cpu[ACTIVITY_READ], cpu[ACTIVITY_PARSE], cpu[ACTIVITY_CPU], cpu[ACTIVITY_GPU], cpu[ACTIVITY_ENCODE],
        cpu[ACTIVITY_WRITE], ahead);
}

static double in_seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

void progress_summarize(const Progress *progress) {
    log_counts(progress);
    if (progress->rna)
        log_rna(progress);
    if (progress->sort)
        log_sort(progress, clock_seconds());
}

void progress_log_warnings(const Progress *progress) {
    for (int i = 0; i < progress->warnings.count; i++)
        log_warning("%s", progress->warnings.texts[i]);
}

void progress_log_end(const Progress *progress) {
    double now = clock_seconds();
    const double *seconds = progress->seconds;
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    log_info("time: %.2f s, of which start-up %.2f s; then %s %ss/s; peak memory %.2f GiB", now - progress->started,
             progress->aligning_since - progress->started, rate(progress, now - progress->aligning_since).text,
             unit(progress), (double)usage.ru_maxrss / (1 << 20));
    log_profile(
        "stages, in seconds over all threads: read %.2f, parse %.2f, CPU align %.2f, GPU busy %.2f, encode %.2f, "
        "write %.2f",
        seconds[ACTIVITY_READ], seconds[ACTIVITY_PARSE], seconds[ACTIVITY_CPU], seconds[ACTIVITY_GPU],
        seconds[ACTIVITY_ENCODE], seconds[ACTIVITY_WRITE]);
    log_profile("host: %.2f s of CPU time, %.2f of them in the kernel; %s page faults",
                in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime), in_seconds(usage.ru_stime),
                with_commas((uint64_t)usage.ru_minflt + (uint64_t)usage.ru_majflt).text);
    if (progress->aligning_cpu_seconds > 0)
        log_cpu_time(progress);
    progress_log_warnings(progress);
}
