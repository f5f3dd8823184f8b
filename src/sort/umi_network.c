#include "umi_network.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEW_UMIS = 32, /* are quickest in a single chain */
    MAX_GROUPS = 12,
    MAX_TABLES = 21, /* each takes up to 12 bytes a UMI */
    TABLE_COST = 4,  /* of entering a UMI and looking it up, in comparisons */
};

#define NO_NODE UINT32_MAX

/* Each table is `bucket_count` heads of chains, and then each node's successor. A chain has its rarest UMIs first. */
typedef struct {
    Umi masks[MAX_TABLES];
    int count;
    size_t bucket_count, size;
    uint32_t *links;
} Tables;

static int compare_nodes(const void *first, const void *second) {
    const UmiNode *a = first, *b = second;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : compare_umis(a->umi, b->umi);
}

/* The number of groups that should need the fewest comparisons. With as many as `distance`, all UMIs share a chain. */
static int choose_groups(uint64_t count, int letters, int distance) {
    uint64_t least = TABLE_COST + count, tables = 1;
    int best = distance;
    for (int groups = distance + 1; groups <= MAX_GROUPS && groups <= letters; groups++) {
        tables = tables * (uint64_t)groups / (uint64_t)(groups - distance);
        uint64_t cost = tables * (TABLE_COST + (count >> min_int(63, 2 * letters * (groups - distance) / groups)));
        if (tables <= MAX_TABLES && cost < least) {
            least = cost;
            best = groups;
        }
    }
    return best;
}

/* Letters that are the same in all UMIs, such as a spacer's, tell none apart and are left out. */
static void choose_masks(Tables *tables, const UmiNode *nodes, uint32_t count, int distance) {
    uint64_t varying[2] = {0};
    for (uint32_t i = 1; i < count; i++)
        for (int word = 0; word < 2; word++)
            varying[word] |= umi_letters_set(nodes[i].umi.words[word] ^ nodes[0].umi.words[word]);
    int groups = choose_groups(count, popcount64(varying[0]) + popcount64(varying[1]), distance);
    tables->count = 0;
    for (uint64_t left_out = 0; left_out < UINT64_C(1) << groups; left_out++) {
        if (popcount64(left_out) != distance)
            continue;
        Umi *mask = &tables->masks[tables->count++];
        for (int word = 0, letter = 0; word < 2; word++)
            for (uint64_t rest = varying[word]; rest; rest &= rest - 1, letter++)
                if (!(left_out >> letter % groups & 1))
                    mask->words[word] |= low_bits(UMI_LETTER_BITS) << lowest_bit(rest);
    }
}

static uint32_t *head_of(const Tables *tables, int table, Umi umi) {
    Umi mask = tables->masks[table], kept = {{umi.words[0] & mask.words[0], umi.words[1] & mask.words[1]}};
    return tables->links + (size_t)table * tables->size + (umi_hash(kept, 0) & (tables->bucket_count - 1));
}

static uint32_t *successor_of(const Tables *tables, int table, uint32_t node) {
    return tables->links + (size_t)table * tables->size + tables->bucket_count + node;
}

static void fill_tables(const Tables *tables, const UmiNode *nodes, uint32_t count) {
    for (int table = 0; table < tables->count; table++) {
        memset(tables->links + (size_t)table * tables->size, 0xff, tables->bucket_count * sizeof(uint32_t));
        for (uint32_t node = 0; node < count; node++) {
            uint32_t *head = head_of(tables, table, nodes[node].umi);
            *successor_of(tables, table, node) = *head;
            *head = node;
        }
    }
}

/* Gives `from`'s molecule to its free neighbours, and lists them at `found`. Returns the list's end. UMIs that have a
 * molecule leave the chains on the way. */
static uint32_t *claim_neighbours(UmiNetwork *network, const UmiOptions *options, const Tables *tables, UmiNode *nodes,
                                  const UmiNode *from, uint32_t *found) {
    /* UMI-tools' rule: n copies explain a neighbour of m when n >= 2m - 1. */
    uint64_t most = options->method == UMI_DIRECTIONAL ? (from->count + 1) / 2 : UINT64_MAX;
    for (int table = 0; table < tables->count; table++)
        for (uint32_t *link = head_of(tables, table, from->umi); *link != NO_NODE && nodes[*link].count <= most;) {
            UmiNode *node = &nodes[*link];
            uint32_t *successor = successor_of(tables, table, *link);
            network->comparisons++;
            if (node->root == NO_NODE && umis_are_near(from->umi, node->umi, options->distance)) {
                node->root = from->root;
                *found++ = *link;
            }
            if (node->root == NO_NODE)
                link = successor;
            else
                *link = *successor;
        }
    return found;
}

bool join_umis(UmiNetwork *network, const UmiOptions *options, UmiNode *nodes, uint32_t count, Error *error) {
    qsort(nodes, count, sizeof *nodes, compare_nodes);
    for (uint32_t i = 0; i < count; i++)
        nodes[i].root = options->distance > 0 ? NO_NODE : i;
    if (options->distance == 0)
        return true;
    Tables tables = {.count = 1, .bucket_count = 1};
    if (count > FEW_UMIS) {
        choose_masks(&tables, nodes, count, options->distance);
        tables.bucket_count = (size_t)2 << highest_bit(count);
    }
    tables.size = tables.bucket_count + count;
    if (!buffer_reserve(&network->links, (count + (size_t)tables.count * tables.size) * sizeof(uint32_t), error))
        return false;
    uint32_t *waiting = (uint32_t *)network->links.data;
    tables.links = waiting + count;
    fill_tables(&tables, nodes, count);
    for (uint32_t root = 0; root < count; root++) {
        if (nodes[root].root != NO_NODE)
            continue;
        *waiting = nodes[root].root = root;
        for (uint32_t *end = waiting + 1; end > waiting;) {
            end--;
            end = claim_neighbours(network, options, &tables, nodes, &nodes[*end], end);
        }
    }
    return true;
}
