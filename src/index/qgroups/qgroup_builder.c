#include "index/qgroups/qgroup_builder.h"

#include "index/qgroups/qgroup_stages.h"

/* Each level is searched from the one before, which costs a step a q-gram. The first is cheap from nothing. */
enum { LEVELS = 4 };

/* A group's offsets have 32 bits, so it must span fewer rows than that. In a large text, its q-grams then have to share
 * several bases: with six, even a bisulfite index's run of T is rare enough. */
static int least_q(const FmIndex *fm) {
    return QGROUP_SHIFT / 2 + (fm->rows > UINT32_MAX ? 6 : 0);
}

static size_t group_count(int q) {
    return (size_t)1 << (2 * q - QGROUP_SHIFT);
}

size_t qgroups_bytes(int q) {
    size_t finished = group_count(q) * (sizeof(QGroup) + (sizeof(uint32_t) << QGROUP_SHIFT));
    return finished + finished / 3;
}

void qgroups_free(Device *device, QGroupIndex *index) {
    device->release(device, index->groups);
    device->release(device, index->offsets);
    *index = (QGroupIndex){0};
}

static bool fill_level(Device *device, QGroupBuild *build, void *scratch, Error *error) {
    const QGroupCode *code = CODE_FOR(device, qgroup_code);
    uint32_t groups = (uint32_t)group_count(build->index.q), occurring = 0;
    device->zero(device, build->index.groups, groups * sizeof(QGroup));
    device->run(device, &code->mark, build, groups << (QGROUP_SHIFT - 2));
    device->run(device, &code->count, build, groups);
    device->scan(device, build->ranks, groups, scratch);
    device->copy(device, &occurring, build->ranks + groups, sizeof occurring);
    if (!device->wait(device, error))
        return false;
    build->index.offsets = device->allocate(device, ((size_t)occurring + 1) * sizeof(uint32_t), error);
    if (!build->index.offsets)
        return false;
    device->run(device, &code->place, build, groups << (QGROUP_SHIFT - 2));
    return device->wait(device, error);
}

/* Replaces `index` by one of longer q-grams. */
static bool build_level(Device *device, const FmIndex *fm, int q, QGroupIndex *index, Error *error) {
    QGroupBuild build = {.fm = *fm, .shorter = *index, .index.q = q};
    size_t groups = group_count(q);
    void *scratch = NULL;
    bool built = (build.index.groups = device->allocate(device, groups * sizeof(QGroup), error)) &&
                 (build.ranks = device->allocate(device, (groups + 1) * sizeof(uint32_t), error)) &&
                 (scratch = device->allocate(device, device->scratch_bytes((uint32_t)groups + 1), error)) &&
                 fill_level(device, &build, scratch, error);
    device->release(device, scratch);
    device->release(device, build.ranks);
    qgroups_free(device, index);
    *index = build.index;
    return built;
}

bool qgroups_build(Device *device, const FmIndex *fm, int q, QGroupIndex *index, Error *error) {
    for (int level = max_int(least_q(fm), q - LEVELS + 1); level <= q; level++)
        if (!build_level(device, fm, level, index, error))
            return false;
    return true;
}

int qgroups_longest(uint64_t rows) {
    return min_int(MAX_Q, highest_bit(rows) / 2);
}

int qgroups_worthwhile(uint64_t qgrams) {
    return qgrams ? max_int(QGROUP_SHIFT, min_int(MAX_Q, highest_bit(qgrams) / 2)) : MAX_Q;
}
