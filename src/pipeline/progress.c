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

static uint64_t fragments(const Report *report) {
    return report->reads / (report->paired ? 2 : 1);
}

static const char *unit(const Report *report) {
    return report->paired ? "pair" : "read";
}

static Text rate(const Report *report, double now) {
    return with_commas((uint64_t)((double)fragments(report) / (now - report->aligning_since + 1e-9)));
}

static Text time_left(double elapsed, double progress) {
    Text result = {""};
    if (progress > 0 && progress <= 1) {
        long seconds = (long)(elapsed * (1 - progress) / progress + 0.5);
        (void)snprintf(result.text, sizeof result.text, ", %d%% done, %ld:%02ld:%02ld left", (int)(100 * progress),
                       seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    return result;
}

void report_batch(Report *report, uint32_t reads, double progress) {
    report->reads += reads;
    if (!log_progress_is_due(&report->last_line))
        return;
    double now = report->last_line;
    log_progress("%s %ss, %s a second%s", with_commas(fragments(report)).text, unit(report), rate(report, now).text,
                 time_left(now - report->aligning_since, progress).text);
}

static void log_sort(const Report *report, double now) {
    const DuplicateCounts *duplicates = sort_duplicate_counts(report->sort);
    if (duplicates) {
        LibraryCounts totals = duplicate_totals(duplicates);
        log_info("duplicates: %s reads (%.2f%% of the mapped ones), %s of them optical",
                 with_commas(duplicate_reads(&totals)).text, percent(duplicate_reads(&totals), examined_reads(&totals)),
                 with_commas(2 * totals.optical_duplicates).text);
    }
    if (sort_spilled_bytes(report->sort) > 0)
        log_info("sort: %.1f MiB in temporary files; a larger --sort-memory would spare them",
                 (double)sort_spilled_bytes(report->sort) / (1 << 20));
    log_profile("after the last read: %.2f s to mark and split, and %.2f s to sort and write",
                report->sorted_output_since - report->marking_since, now - report->sorted_output_since);
}

static void log_counts(const Report *report) {
    const Counters *counts = &report->tally->counters;
    char proper[96] = "";
    if (report->paired || counts->paired > 0)
        (void)snprintf(proper, sizeof proper, ", %s in proper pairs (%.2f%%)", with_commas(counts->proper).text,
                       percent(counts->proper, counts->paired));
    log_info("reads: %s in all, %s mapped (%.2f%%)%s, %s split", with_commas(counts->reads).text,
             with_commas(counts->mapped).text, percent(counts->mapped, counts->reads), proper,
             with_commas(counts->split).text);
}

/* What no stage was charged with is nearly all spent by the threads that read and inflate ahead. */
static void log_cpu_time(const Report *report) {
    const double *cpu = report->cpu_seconds;
    double ahead = report->aligning_cpu_seconds;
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

void report_summary(const Report *report) {
    double now = clock_seconds();
    const double *seconds = report->seconds;
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    log_counts(report);
    if (report->sort)
        log_sort(report, now);
    log_info("time: %.2f s, of which start-up %.2f s; then %s %ss/s; peak memory %.2f GiB", now - report->started,
             report->aligning_since - report->started, rate(report, now).text, unit(report),
             (double)usage.ru_maxrss / (1 << 20));
    log_profile(
        "stages, in seconds over all threads: read %.2f, parse %.2f, CPU align %.2f, GPU busy %.2f, encode %.2f, "
        "write %.2f",
        seconds[ACTIVITY_READ], seconds[ACTIVITY_PARSE], seconds[ACTIVITY_CPU], seconds[ACTIVITY_GPU],
        seconds[ACTIVITY_ENCODE], seconds[ACTIVITY_WRITE]);
    log_profile("host: %.2f s of CPU time, %.2f of them in the kernel; %s page faults",
                in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime), in_seconds(usage.ru_stime),
                with_commas((uint64_t)usage.ru_minflt + (uint64_t)usage.ru_majflt).text);
    if (report->aligning_cpu_seconds > 0)
        log_cpu_time(report);
    for (int i = 0; i < report->warnings.count; i++)
        log_warning("%s", report->warnings.texts[i]);
}
