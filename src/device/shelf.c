#include "device/shelf.h"

const void *shelf_copy(Shelf *shelf, const void *bytes, size_t size) {
    void *copy = arena_take(&shelf->arena, size, true);
    if (copy && size > 0)
        shelf->device->copy(shelf->device, copy, bytes, size);
    return copy;
}

void *shelf_zeros(Shelf *shelf, size_t size) {
    void *memory = arena_take(&shelf->arena, size, true);
    if (memory)
        shelf->device->zero(shelf->device, memory, size);
    return memory;
}
