#include "annotations.h"

bool annotations_open(Annotations *annotations, const Postprocessing *post, bool sorted, const Index *index,
                      int threads, Error *error) {
    const RecalibrationOptions *options = &post->recalibration;
    *annotations = (Annotations){0};
    if (sorted && post->statistics_path && !(annotations->regions = qc_regions_new(&post->qc, index, threads, error)))
        return false;
    if (post->rna.genes_path && !gene_map_open(&annotations->genes, post->rna.genes_path, index, threads, error))
        return false;
    return options->known_sites_count == 0 ||
           (annotations->sites =
                known_sites_start(options->known_sites, options->known_sites_count, index, threads, error));
}

void annotations_free(Annotations *annotations) {
    known_sites_free(annotations->sites);
    qc_regions_free(annotations->regions);
    gene_map_free(&annotations->genes);
    *annotations = (Annotations){0};
}
