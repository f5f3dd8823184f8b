#include "batch/adapter_text.h"

#include <ctype.h>
#include <string.h>

#include "support/limits.h"

enum {
    MIN_COMMON_ADAPTER_BASES = 6, /* one read in 700 ends so by chance, and is given its bases back */
    MIN_GIVEN_ADAPTER_BASES = 3,  /* one in 50, but the user expects adapter */
};

static bool pack_adapter(const char *letters, size_t length, Adapter *adapter) {
    static const char BASES[] = "ACGTU";
    size_t lead = strspn(letters, "Nn");
    if (strspn(letters, "ACGTUNacgtun") < length || length > MAX_READ_LENGTH)
        return false;
    *adapter = (Adapter){.lead = (uint16_t)lead};
    for (size_t i = 0; i < MAX_ADAPTER_LENGTH && lead + i < length; i++) {
        const char *letter = strchr(BASES, toupper(letters[lead + i]));
        if (!letter)
            continue;
        uint32_t base = (uint32_t)min_int(BASE_T, (int)(letter - BASES));
        adapter->low |= (base & 1) << i;
        adapter->high |= (base >> 1) << i;
        adapter->plain |= 1U << i;
        adapter->length = (uint16_t)(i + 1);
    }
    return popcount64(adapter->plain) >= MIN_ADAPTER_LENGTH;
}

bool adapters_parse(const char *text, AdapterList *adapters, Error *error) {
    *adapters = (AdapterList){.min_bases = text ? MIN_GIVEN_ADAPTER_BASES : MIN_COMMON_ADAPTER_BASES};
    for (const char *letters = text ? text : COMMON_ADAPTERS;; letters++) {
        size_t length = strcspn(letters, ",");
        if (adapters->count == MAX_ADAPTERS)
            return FAIL(error, "--adapter takes at most %d sequences", MAX_ADAPTERS);
        if (!pack_adapter(letters, length, &adapters->items[adapters->count++]))
            return FAIL(error, "--adapter takes sequences with %d or more of A, C, G and T, and any N's, not '%.*s'",
                        MIN_ADAPTER_LENGTH, (int)min_int64((int64_t)length, 200), letters);
        letters += length;
        if (!*letters)
            return true;
    }
}

int64_t adapters_checksum(const AdapterList *adapters) {
    uint64_t sum = (uint64_t)adapters->min_bases;
    for (const Adapter *adapter = adapters->items; adapter < adapters->items + adapters->count; adapter++)
        sum = mix64(mix64(sum + ((uint64_t)adapter->lead << 32 | adapter->plain)) +
                    ((uint64_t)adapter->high << 32 | adapter->low));
    return (int64_t)(sum >> 1);
}
