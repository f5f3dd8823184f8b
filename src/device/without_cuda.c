/* Stands in for kernels/card.cu in a build without CUDA. No card opens, so no other GPU entry point is reached. */
#include "device/card.h"

#include <unistd.h>

CardCode card_code(void) {
    return (CardCode){0};
}

bool card_is_present(void) {
    return access(FIRST_CARD_FILE, F_OK) == 0;
}

bool card_count(int *count, Error *error) {
    *count = 0;
    return FAIL(error, "this build has no GPU code: install the CUDA Toolkit and run make again");
}

bool card_open(int card, CardInfo *info, Error *error) {
    (void)info;
    return card_count(&card, error);
}
