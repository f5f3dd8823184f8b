#include "sort/patches.h"

#ifdef __x86_64__
uint8_t group_gatherings[256][GROUP_BYTES], group_scatterings[256][GROUP_BYTES];

__attribute__((constructor)) static void make_shuffles(void) {
    memset(group_scatterings, 0x80, sizeof group_scatterings);
    for (int flags = 0; flags < 256; flags++)
        for (uint8_t place = 0, taken = 0; place < (uint8_t)GROUP_BYTES; place++)
            if (flags >> place & 1) {
                group_gatherings[flags][taken] = place;
                group_scatterings[flags][place] = taken++;
            }
}
#endif
