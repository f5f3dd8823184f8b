#include "quality_model.h"

#include "empirical.h"

static int estimate(ErrorRate rate, int prior) {
    return rate.observations ? empirical_quality(rate, prior) : prior;
}

/* The unit's estimate is the prior of each quality's, and that is the prior of its contexts' and cycles'. */
void quality_model_fit(QualityModel *model, const ErrorCounts *counts) {
    UnitSummary unit = summarize_unit(counts);
    int of_unit = empirical_quality(unit.rate, unit.reported);
    model->is_fitted = true;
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
