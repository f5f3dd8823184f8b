#include "empirical.h"

#include <pthread.h>
#include <stdlib.h>

/* All are GATK's. */
enum {
    MAX_EMPIRICAL_QUALITY = 60,
    MAX_PRIOR_DISTANCE = 40, /* the prior is flat beyond it */
    MAX_OBSERVATIONS = INT32_MAX - 1,
};
static const double PRIOR_DEVIATION = 0.5;

static double log_wrong[MAX_EMPIRICAL_QUALITY + 1], log_right[MAX_EMPIRICAL_QUALITY + 1];

static void take_logarithms(void) {
    for (int quality = 1; quality <= MAX_EMPIRICAL_QUALITY; quality++) {
        log_wrong[quality] = log(error_chance(quality));
        log_right[quality] = log1p(-error_chance(quality));
    }
}

int empirical_quality(ErrorRate rate, double prior) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, take_logarithms);
    /* One error and one right base are added, so that neither is ever impossible. */
    double observations = (double)rate.observations + 2, errors = (double)rate.errors + 1;
    if (observations > MAX_OBSERVATIONS) {
        errors = round(errors * (MAX_OBSERVATIONS / observations));
        observations = MAX_OBSERVATIONS;
    }
    int best = 0;
    double best_posterior = -INFINITY;
    for (int quality = 1; quality <= MAX_EMPIRICAL_QUALITY; quality++) {
        double deviations = min_int(abs((int)(quality - prior)), MAX_PRIOR_DISTANCE) / PRIOR_DEVIATION;
        double posterior =
            errors * log_wrong[quality] + (observations - errors) * log_right[quality] - deviations * deviations / 2;
        if (posterior > best_posterior) {
            best = quality;
            best_posterior = posterior;
        }
    }
    return best;
}

UnitSummary summarize_unit(const ErrorCounts *counts) {
    UnitSummary summary = {0};
    double expected_errors = 0;
    for (int quality = MIN_RECALIBRATED_QUALITY; quality < QUALITIES; quality++) {
        ErrorRate rate = rate_of_quality(counts, quality);
        summary.rate.observations += rate.observations;
        summary.rate.errors += rate.errors;
        expected_errors += (double)rate.observations * error_chance(quality);
    }
    if (summary.rate.observations)
        summary.reported = round(-10 * log10(expected_errors / (double)summary.rate.observations) * 1e4) / 1e4;
    return summary;
}

/* Of the qualities from `begin` to before `end` taken as one; 0 when no base has them. */
static double joint_error_chance(const uint64_t *histogram, int begin, int end) {
    double bases = 0, errors = 0;
    for (int quality = begin; quality < end; quality++) {
        bases += (double)histogram[quality];
        errors += fmin(floor((double)histogram[quality] * error_chance(quality)), INT32_MAX);
    }
    return bases > 0 ? (errors + 1) / (bases + 1) : 0;
}

/* How far the bases' qualities would move, in all. */
static double cost_of_joining(const uint64_t *histogram, int begin, int end) {
    double joint = joint_error_chance(histogram, begin, end), cost = 0;
    for (int quality = max_int(begin, MIN_RECALIBRATED_QUALITY + 1); joint > 0 && quality < end; quality++)
        cost += fabs(log10(error_chance(quality)) - log10(joint)) * (double)histogram[quality];
    return cost;
}

/* Joins the cheapest two neighbours until few enough are left. */
void quantize_qualities(const uint64_t histogram[QUALITIES], int levels, int map[QUALITIES]) {
    int starts[QUALITIES + 1], count = QUALITIES;
    for (int i = 0; i <= QUALITIES; i++)
        starts[i] = i;
    for (; count > levels; count--) {
        int cheapest = 0;
        double lowest = INFINITY;
        for (int i = 0; i + 1 < count; i++) {
            double cost = cost_of_joining(histogram, starts[i], starts[i + 2]);
            cheapest = cost < lowest ? i : cheapest;
            lowest = fmin(cost, lowest);
        }
        memmove(&starts[cheapest + 1], &starts[cheapest + 2], (size_t)(count - cheapest - 1) * sizeof *starts);
    }
    for (int i = 0; i < count; i++) {
        double joint = joint_error_chance(histogram, starts[i], starts[i + 1]);
        int level = (int)fmax(1, fmin(round(-10 * log10(joint)), MAX_BASE_QUALITY));
        for (int quality = starts[i]; quality < starts[i + 1]; quality++)
            map[quality] = starts[i + 1] - starts[i] == 1 ? quality : level;
    }
}
