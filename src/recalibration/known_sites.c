#include "recalibration/known_sites.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/buffer.h"
#include "support/log.h"
#include "support/pages.h"
#include "support/sorted_names.h"
#include "support/starts_with.h"
#include "support/variant_file.h"

enum {
    LEADING_SITES = 100000, /* read before aligning starts: a few hundredths of a second */
    NO_CONTIG = -1,
};

#define RENAME_REMEDY "use this reference's own known sites, or rename them with `bcftools annotate --rename-chrs`"

static const VariantUse AS_KNOWN_SITES = {.option = "--known-sites", .noun = "the known sites"};

typedef struct {
    VariantFile file;
    int contig; /* the last record's, in the reference */
    uint64_t placed, past_end, elsewhere;
} SiteSource;

struct KnownSites {
    const Index *index;
    SortedNames contigs;
    Pages bits;
    bool *has_site; /* for each contig */
    SiteSource *sources;
    int count;

    pthread_t thread;
    pthread_mutex_t lock; /* guards the next two */
    bool has_thread, is_loaded;
    atomic_bool failed, cancelled;
    Error error; /* the thread's, until it has failed */
};

static int find_contig(const KnownSites *sites, const char *name) {
    const NumberedName *found = sorted_names_find(&sites->contigs, name);
    return found ? (int)found->number : NO_CONTIG;
}

static void mark_site(KnownSites *sites, SiteSource *source) {
    const bcf1_t *record = source->file.record;
    if (source->file.starts_contig)
        source->contig = find_contig(sites, source->file.contig.data);
    if (source->contig == NO_CONTIG) {
        source->elsewhere++;
        return;
    }
    const Contig *contig = &index_reference(sites->index)->contigs[source->contig];
    source->past_end += record->pos > contig->length; /* one at the length is a telomere */
    int64_t length = min_int64(variant_length(&source->file), contig->length - record->pos);
    if (length <= 0)
        return;
    source->placed++;
    sites->has_site[source->contig] = true;
    uint64_t *bits = sites->bits.data;
    int64_t end = contig->start + record->pos + length;
    for (int64_t at = contig->start + max_int64(record->pos, 0); at < end; at = (at | 63) + 1)
        bits[at >> 6] |= low_bits((int)min_int64(end - at, 64)) << (at & 63);
}

static bool read_sites(KnownSites *sites, SiteSource *source, uint64_t count, Error *error) {
    for (; count > 0 && !source->file.ended && !sites->cancelled; count--) {
        if (!variant_file_next(&source->file, error))
            return false;
        if (!source->file.ended)
            mark_site(sites, source);
    }
    return true;
}

static bool refuse_names(const KnownSites *sites, const SiteSource *source, const char *theirs, int ours,
                         Error *error) {
    return FAIL(error, "%.500s has contigs such as '%.100s', but the reference has '%.100s'; " RENAME_REMEDY,
                source->file.path, theirs, index_contig_name(sites->index, (uint32_t)ours));
}

/* `*shared` counts the header's contigs that the reference has. */
static bool check_header(const KnownSites *sites, const VariantFile *file, int *shared, Error *error) {
    for (int rid = 0; rid < file->header->n[BCF_DT_CTG]; rid++) {
        const bcf_idpair_t *entry = &file->header->id[BCF_DT_CTG][rid];
        int contig = entry->key ? find_contig(sites, entry->key) : NO_CONTIG;
        if (contig == NO_CONTIG)
            continue;
        ++*shared;
        uint64_t theirs = entry->val->info[0], ours = (uint64_t)index_reference(sites->index)->contigs[contig].length;
        if (theirs && theirs != ours)
            return FAIL(error,
                        "%.600s is for another assembly: its %.100s has %" PRIu64 " bases, and the reference's %" PRIu64
                        "; use this reference's own known sites",
                        file->path, entry->key, theirs, ours);
    }
    return true;
}

/* For a name that the reference lacks, a contig which shows that it names them in another style: with or without "chr",
 * or not by RefSeq's accessions, as dbSNP's own files do. */
static int contig_in_other_style(const KnownSites *sites, const char *name) {
    if (starts_with(name, "NC_"))
        return starts_with(index_contig_name(sites->index, 0), "NC_") ? NO_CONTIG : 0;
    if (starts_with(name, "chr"))
        return find_contig(sites, name + strlen("chr"));
    char longer[32];
    (void)snprintf(longer, sizeof longer, "chr%.28s", name);
    return find_contig(sites, longer);
}

/* Reads until something shows whether the file and the reference share a contig. */
static bool check_start(KnownSites *sites, SiteSource *source, Error *error) {
    const VariantFile *file = &source->file;
    int declared = file->header->n[BCF_DT_CTG], shared = 0;
    if (!check_header(sites, file, &shared, error) || !read_sites(sites, source, 1, error))
        return false;
    if (file->ended)
        return true;
    char first[256];
    (void)snprintf(first, sizeof first, "%s", file->contig.data);
    int restyled = source->elsewhere ? contig_in_other_style(sites, first) : NO_CONTIG;
    if (restyled != NO_CONTIG)
        return refuse_names(sites, source, first, restyled, error);
    do {
        if (!read_sites(sites, source, LEADING_SITES, error))
            return false;
    } while (!declared && !file->ended && source->elsewhere == file->count);
    return shared || source->elsewhere < file->count || refuse_names(sites, source, first, 0, error);
}

/* Two assemblies may share a few contigs, such as the mitochondrion. A reference that is part of a genome is fine. */
static bool check_reach(const KnownSites *sites, Error *error) {
    const Reference *reference = index_reference(sites->index);
    const SiteSource *worst = sites->sources;
    uint64_t placed = 0, elsewhere = 0;
    for (const SiteSource *source = sites->sources; source < sites->sources + sites->count; source++) {
        placed += source->placed;
        elsewhere += source->elsewhere;
        worst = source->elsewhere > worst->elsewhere ? source : worst;
    }
    int64_t all = 0, bare = 0;
    for (uint32_t contig = 0; contig < reference->contig_count; contig++) {
        all += reference->contigs[contig].length;
        bare += sites->has_site[contig] ? 0 : reference->contigs[contig].length;
    }
    return elsewhere <= placed || 2 * bare <= all ||
           FAIL(error,
                "most known sites, as in %.500s, are on contigs that the reference lacks, and %.0f%% of the reference "
                "is "
                "in contigs with no site, so they are for another assembly or have other names; " RENAME_REMEDY,
                worst->file.path, 100.0 * (double)bare / (double)all);
}

static void *load_rest(void *context) {
    KnownSites *sites = context;
    for (int i = 0; i < sites->count && !sites->failed; i++)
        sites->failed = !read_sites(sites, &sites->sources[i], UINT64_MAX, &sites->error);
    if (!sites->failed && !sites->cancelled)
        sites->failed = !check_reach(sites, &sites->error);
    return NULL;
}

KnownSites *known_sites_start(const char *const *paths, int count, const Index *index, int threads, Error *error) {
    KnownSites *sites = allocate_zeroed(1, sizeof *sites, error);
    if (!sites)
        return NULL;
    *sites = (KnownSites){.index = index, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool done =
        (sites->sources = allocate_zeroed((size_t)count, sizeof(SiteSource), error)) &&
        pages_reserve(&sites->bits, (size_t)index_reference(index)->length / 8, error) &&
        (sites->has_site = allocate_zeroed(index_reference(index)->contig_count, sizeof(bool), error)) &&
        sorted_names_init(&sites->contigs, index_contig_names(index), index_reference(index)->contig_count, error);
    while (done && sites->count < count) {
        SiteSource *source = &sites->sources[sites->count];
        done = variant_file_open(&source->file, paths[sites->count++], AS_KNOWN_SITES, threads, error) &&
               check_start(sites, source, error);
    }
    if (!done) {
        known_sites_free(sites);
        return NULL;
    }
    sites->has_thread = pthread_create(&sites->thread, NULL, load_rest, sites) == 0;
    return sites;
}

static void log_source(const SiteSource *source) {
    const char *path = source->file.path;
    log_info("known sites: %" PRIu64 " in %s, and %" PRIu64 " on contigs that the reference lacks", source->placed,
             path, source->elsewhere);
    if (source->past_end)
        log_warning("%" PRIu64 " of the %" PRIu64 " sites in %s lie past their contig's end, and are ignored; is the "
                    "file for this assembly?",
                    source->past_end, source->file.count, path);
    else if (!source->placed)
        log_warning("%s has no site on the reference, so it keeps no variant from counting as an error", path);
}

bool known_sites_check(const KnownSites *sites, Error *error) {
    if (!sites->failed)
        return true;
    *error = sites->error;
    return false;
}

static void finish_loading(KnownSites *sites) {
    if (sites->has_thread)
        pthread_join(sites->thread, NULL);
    else
        load_rest(sites);
    sites->has_thread = false;
    sites->is_loaded = true;
    for (int i = 0; i < sites->count && !sites->failed; i++)
        log_source(&sites->sources[i]);
}

const uint64_t *known_sites_wait(KnownSites *sites, Error *error) {
    pthread_mutex_lock(&sites->lock);
    if (!sites->is_loaded)
        finish_loading(sites);
    pthread_mutex_unlock(&sites->lock);
    return known_sites_check(sites, error) ? sites->bits.data : NULL;
}

void known_sites_free(KnownSites *sites) {
    if (!sites)
        return;
    sites->cancelled = true;
    if (sites->has_thread)
        pthread_join(sites->thread, NULL);
    for (int i = 0; i < sites->count; i++)
        variant_file_close(&sites->sources[i].file);
    sorted_names_free(&sites->contigs);
    free(sites->has_site);
    pages_free(&sites->bits);
    free(sites->sources);
    free(sites);
}
