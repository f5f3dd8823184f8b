#include "molecules.h"

enum { FIRST_SLOTS = 64 }; /* for a bin of one position, whose items say nothing of how many UMIs they have */

/* One UMI at one pair of ends. The first at those ends is their head: the table has it by the ends alone, and it starts
 * the list of the others. Numbers are from 1. */
typedef struct {
    uint64_t first_end, second_end;
    Umi umi;
    uint64_t count;
    uint32_t next, molecule; /* the second is the number of a Barcode too */
    bool is_head, has_signatures;
} Barcode;

void molecule_finder_free(MoleculeFinder *finder) {
    buffer_free(&finder->changes);
    buffer_free(&finder->barcodes);
    buffer_free(&finder->nodes);
    buffer_free(&finder->renumbered);
    pages_free(&finder->slots);
    buffer_free(&finder->network.links);
    buffer_free(&finder->stored);
}

static Barcode *barcode_at(const MoleculeFinder *finder, uint32_t number) {
    return (Barcode *)finder->barcodes.data + number - 1;
}

static uint32_t barcode_count(const MoleculeFinder *finder) {
    return (uint32_t)(finder->barcodes.size / sizeof(Barcode));
}

static uint32_t *find_slot(const MoleculeFinder *finder, const Barcode *wanted, bool is_head) {
    uint32_t *slots = finder->slots.data;
    uint64_t hash = ends_hash(wanted->first_end, wanted->second_end);
    size_t slot = (is_head ? hash : umi_hash(wanted->umi, hash)) & finder->slot_mask;
    for (; slots[slot]; slot = (slot + 1) & finder->slot_mask) {
        const Barcode *met = barcode_at(finder, slots[slot]);
        if (met->first_end == wanted->first_end && met->second_end == wanted->second_end && met->is_head == is_head &&
            (is_head || compare_umis(met->umi, wanted->umi) == 0))
            break;
    }
    return &slots[slot];
}

/* The slot that has the barcode, or is free for it. `*head` is 0 when there is none at its ends. */
static uint32_t *find_barcode(const MoleculeFinder *finder, const Barcode *wanted, uint32_t *head) {
    uint32_t *slot = find_slot(finder, wanted, true);
    *head = *slot;
    return !*head || compare_umis(barcode_at(finder, *head)->umi, wanted->umi) == 0 ? slot
                                                                                    : find_slot(finder, wanted, false);
}

static bool make_slots(MoleculeFinder *finder, size_t count, Error *error) {
    if (count > UINT32_MAX)
        return FAIL(error, "over 2^30 different UMIs share a position; check that --umi takes only the UMI");
    if (!pages_reserve(&finder->slots, count * sizeof(uint32_t), error))
        return false;
    memset(finder->slots.data, 0, count * sizeof(uint32_t));
    finder->slot_mask = count - 1;
    for (uint32_t number = 1; number <= barcode_count(finder); number++)
        *find_slot(finder, barcode_at(finder, number), barcode_at(finder, number)->is_head) = number;
    return true;
}

static Barcode barcode_of(const char *item) {
    Signature signature = is_mate_end(item) ? (Signature){.first_end = mate_end_of(item)} : signature_of(item);
    return (Barcode){.first_end = signature.first_end,
                     .second_end = signature.second_end,
                     .umi = umi_of(item),
                     .count = 1,
                     .has_signatures = !is_mate_end(item)};
}

/* A pair's end matters only where there are unpaired reads, so those are entered first. */
static bool enter(MoleculeFinder *finder, Barcode barcode, Error *error) {
    uint32_t head = 0, *slot = find_barcode(finder, &barcode, &head);
    if (*slot)
        barcode_at(finder, *slot)->count++;
    if (*slot || (!head && !barcode.has_signatures))
        return true;
    *slot = barcode.molecule = barcode_count(finder) + 1;
    barcode.is_head = !head;
    if (head) {
        barcode.next = barcode_at(finder, head)->next;
        barcode_at(finder, head)->next = *slot;
    }
    return buffer_append(&finder->barcodes, &barcode, sizeof barcode, error) &&
           (*slot <= finder->slot_mask / 2 || make_slots(finder, 2 * (finder->slot_mask + 1), error));
}

typedef struct {
    MoleculeFinder *finder;
    bool takes_mate_ends;
} Entering;

static bool enter_block(void *context, const char *items, size_t size, Error *error) {
    const Entering *entering = context;
    for (const char *item = items; item < items + size; item += umi_item_size(item))
        if (is_mate_end(item) == entering->takes_mate_ends && !enter(entering->finder, barcode_of(item), error))
            return false;
    return true;
}

static uint64_t id_of(const Barcode *barcode) {
    return molecule_id(barcode->first_end, barcode->second_end, barcode->umi);
}

static bool join_barcodes(MoleculeFinder *finder, uint32_t head, Error *error) {
    finder->nodes.size = 0;
    for (uint32_t number = head; number; number = barcode_at(finder, number)->next) {
        UmiNode node = {barcode_at(finder, number)->umi, barcode_at(finder, number)->count, number, 0};
        if (!buffer_append(&finder->nodes, &node, sizeof node, error))
            return false;
    }
    UmiNode *nodes = (UmiNode *)finder->nodes.data;
    uint32_t count = (uint32_t)(finder->nodes.size / sizeof *nodes);
    if (!join_umis(&finder->network, finder->options, nodes, count, error))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        Barcode *barcode = barcode_at(finder, nodes[i].label);
        barcode->molecule = nodes[nodes[i].root].label;
        if (nodes[i].root == i || !barcode->has_signatures)
            continue;
        IdChange change = {id_of(barcode), id_of(barcode_at(finder, barcode->molecule))};
        if (!buffer_append(&finder->changes, &change, sizeof change, error))
            return false;
    }
    return true;
}

/* A bin's way to the finder of sets. */
typedef struct {
    MoleculeFinder *finder;
    const Bins *bins;
    const Bin *bin;
    BlockVisitor *visit;
    void *context;
} Renumbering;

static bool renumber_block(void *context, const char *items, size_t size, Error *error) {
    const Renumbering *renumbering = context;
    MoleculeFinder *finder = renumbering->finder;
    if (!buffer_reserve(&finder->renumbered, size, error))
        return false;
    char *start = finder->renumbered.data, *out = start;
    for (const char *item = items; item < items + size; item += umi_item_size(item)) {
        Barcode barcode = barcode_of(item);
        uint32_t head = 0, number = *find_barcode(finder, &barcode, &head);
        if (!number)
            continue;
        uint64_t end = (barcode.first_end & ~low_bits(END_LIBRARY_SHIFT)) | barcode_at(finder, number)->molecule;
        if (is_mate_end(item)) {
            out = mempcpy(out, &(uint64_t){mate_end_item(end)}, sizeof end);
        } else {
            Signature signature = signature_of(item);
            signature.first_end = end;
            out = mempcpy(out, &signature, sizeof signature);
        }
    }
    return renumbering->visit(renumbering->context, start, (size_t)(out - start), error);
}

static bool visit_renumbered(void *source, BlockVisitor *visit, void *context, Error *error) {
    Renumbering *renumbering = source;
    renumbering->visit = visit;
    renumbering->context = context;
    return bin_visit(renumbering->bins, renumbering->bin, &renumbering->finder->stored, renumber_block, source, error);
}

bool mark_molecules(MoleculeFinder *finder, SetFinder *sets, const Bins *bins, const Bin *bin, Error *error) {
    size_t signatures = count_signatures(bin, sizeof(Umi));
    bool has_mate_ends = signatures < bin->items;
    if (signatures == 0)
        return true;
    finder->barcodes.size = 0;
    if (!make_slots(finder, bin->has_one_key ? FIRST_SLOTS : (size_t)4 << highest_bit(signatures + bin->items / 8),
                    error) ||
        !bin_visit(bins, bin, &finder->stored, enter_block, &(Entering){finder, false}, error) ||
        (has_mate_ends && !bin_visit(bins, bin, &finder->stored, enter_block, &(Entering){finder, true}, error)))
        return false;
    for (uint32_t number = 1; finder->options->distance > 0 && number <= barcode_count(finder); number++)
        if (barcode_at(finder, number)->is_head && barcode_at(finder, number)->next &&
            !join_barcodes(finder, number, error))
            return false;
    Renumbering renumbering = {.finder = finder, .bins = bins, .bin = bin};
    SignatureSource source = {visit_renumbered, &renumbering, barcode_count(finder), has_mate_ends, 0};
    return mark_sets(sets, &source, error);
}
