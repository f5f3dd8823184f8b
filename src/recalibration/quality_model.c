#include "quality_model.h"

#include "empirical.h"
#include "usual_quality.h"

static int estimate(ErrorRate rate, int prior) {
    return rate.observations ? empirical_quality(rate, prior) : prior;
}

/* The unit's estimate is the prior of each quality's, and that is the prior of its contexts' and cycles'. */
void quality_model_fit(QualityModel *model, const ErrorCounts *counts) {
    UnitSummary unit = summarize_unit(counts);
    int of_unit = empirical_quality(unit.rate, unit.reported);
    memset(model, 0, sizeof *model);
    for (int quality = MIN_RECALIBRATED_QUALITY; quality < QUALITIES; quality++) {
        int prior = estimate(rate_of_quality(counts, quality), of_unit);
        for (int mate = 0; mate < MATES; mate++) {
            QualityRow *row = &model->rows[mate][quality];
            for (int context = 0; context < CONTEXTS; context++)
                row->by_context[context] = (int8_t)(estimate(rate_of_context(counts, quality, context), prior) - prior);
            for (int cycle = 0; cycle < MAX_READ_LENGTH; cycle++) {
                ErrorRate rate = cycle < counts->cycles ? rate_of_cycle(counts, quality, cycle, mate) : (ErrorRate){0};
                row->by_cycle[CYCLE_MARGIN + cycle] = (int8_t)estimate(rate, prior);
            }
        }
    }
}

static Bytes choose(Bytes mask, Bytes if_set, Bytes otherwise) {
    return (mask & if_set) | (~mask & otherwise);
}

static void look_up_singly(const Covariates *covariates, const QualityModel *model, uint8_t *sums) {
    const uint8_t *qualities = covariates->qualities, *contexts = covariates->contexts;
    const QualityRow *rows = model->rows[covariates->mate];
    ptrdiff_t entry = CYCLE_MARGIN + covariates->first_cycle, step = covariates->cycle_step, end = covariates->end;
#pragma GCC unroll 4
    for (ptrdiff_t at = 0; at < end; at++, entry += step)
        sums[at] = sum_of_entries(&rows[qualities[at]], entry, contexts[at]);
}

void quality_model_apply(const QualityModel *model, char *record, Covariates *covariates) {
    int length = (int)record_core(record).length;
    find_covariates(covariates, record, 0, length);
    const uint8_t *usable = covariates->qualities;
    uint8_t *sums = covariates->bases, *old = covariates->contexts; /* each once it isn't needed any more */
    if (!AVX2_OR(look_up_by_usual_quality(covariates, model, sums), false))
        look_up_singly(covariates, model, sums);

    uint8_t *qualities = (uint8_t *)record_qualities(record);
    memcpy(old, qualities, (size_t)length);
    const Bytes lowest = (Bytes){0} + 1, highest = (Bytes){0} + MAX_BASE_QUALITY;
    for (int at = 0; at < length; at += (int)sizeof(Bytes)) {
        Bytes sum = load_bytes(sums + at);
        sum = choose((Bytes)(sum == 0) | (Bytes)(sum > INT8_MAX), lowest, sum);
        sum = choose((Bytes)(sum > highest), highest, sum);
        store_bytes(sums + at, choose((Bytes)(load_bytes(usable + at) == 0), load_bytes(old + at), sum));
    }
    memcpy(qualities, sums, (size_t)length);
}

void map_quality_bins(const int *bins, int count, uint8_t map[UINT8_MAX + 1]) {
    for (int quality = 0; quality <= UINT8_MAX; quality++) {
        map[quality] = (uint8_t)quality;
        if (quality < MIN_RECALIBRATED_QUALITY || quality > MAX_BASE_QUALITY)
            continue;
        /* Beside two or more bins, the lowest quality that is recalibrated serves as another. */
        int nearest = count > 1 ? MIN_RECALIBRATED_QUALITY : bins[0];
        double chance = error_chance(quality);
        for (int i = 0; i < count; i++)
            if (fabs(error_chance(bins[i]) - chance) < fabs(error_chance(nearest) - chance))
                nearest = bins[i];
        map[quality] = (uint8_t)nearest;
    }
}
