#include "report.h"

#include <stdio.h>
#include <sys/resource.h>

#include "log.h"

enum { TERMINAL_LINES_A_SECOND = 4, SECONDS_BETWEEN_LOG_LINES = 30 };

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
    return report->counts.reads / (report->paired ? 2 : 1);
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

void report_batch(Report *report, const Slot *slot) {
    const OutputCounts *counts = &slot->encoded.counts;
    report->counts.reads += counts->reads;
    report->counts.mapped += counts->mapped;
    report->counts.proper += counts->proper;
    report->counts.split += counts->split;
    double now = clock_seconds(), waited = now - report->last_line;
    if (waited < 1.0 / TERMINAL_LINES_A_SECOND || (waited < SECONDS_BETWEEN_LOG_LINES && !log_is_terminal()))
        return;
    report->last_line = now;
    log_progress("%s %ss, %s a second%s", with_commas(fragments(report)).text, unit(report), rate(report, now).text,
                 time_left(now - report->aligning_since, slot->progress).text);
}

static double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void log_counts(const Report *report) {
    const OutputCounts *counts = &report->counts;
    char proper[96] = "";
    if (report->paired)
        (void)snprintf(proper, sizeof proper, ", %s in proper pairs (%.2f%%)", with_commas(counts->proper).text,
                       percent(counts->proper, counts->reads));
    log_info("reads: %s in all, %s mapped (%.2f%%)%s, %s split", with_commas(counts->reads).text,
             with_commas(counts->mapped).text, percent(counts->mapped, counts->reads), proper,
             with_commas(counts->split).text);
}

void report_summary(const Report *report) {
    double now = clock_seconds();
    const double *seconds = report->seconds;
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    log_counts(report);
    log_info("time: %.2f s, of which start-up %.2f s; then %s %ss/s", now - report->started,
             report->aligning_since - report->started, rate(report, now).text, unit(report));
    log_info("stages, in seconds over all threads: read %.2f, parse %.2f, CPU align %.2f, GPU busy %.2f, encode %.2f, "
             "write %.2f",
             seconds[STAGE_READ], seconds[STAGE_PARSE], seconds[STAGE_CPU], seconds[STAGE_GPU], seconds[STAGE_ENCODE],
             seconds[STAGE_WRITE]);
    log_info("host: %.2f s of CPU time, peak memory %.2f GiB",
             (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                 (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6,
             (double)usage.ru_maxrss / (1 << 20));
}
