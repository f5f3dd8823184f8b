/* What is the same for every kind of device. */
#include "device/device.h"

#include "support/log.h"

void device_free(Device *device) {
    if (device)
        device->free(device);
}

void device_load_kernel(Device *device, const Kernel *kernel, const void *arguments) {
    device->run(device, kernel, arguments, 0);
}

bool device_pin_pages(const Device *device, Pages *pages, size_t bytes, Error *error) {
    if (!pages_reserve(pages, bytes, error))
        return false;
    memset(pages->data, 0, bytes); /* or the driver would fault it in, under a lock */
    if (device->is_gpu)
        pin_memory(pages->data, bytes);
    return true;
}

void device_free_pinned(const Device *device, Pages *pages) {
    if (pages->data && device->is_gpu)
        unpin_memory(pages->data);
    pages_free(pages);
}

void device_add_time(Device *device, const char *name, double seconds, double items) {
    KernelTime *time = device->times;
    while (time->name && time->name != name && time < device->times + MAX_TIMED_KERNELS - 1)
        time++;
    *time = (KernelTime){name, time->seconds + seconds, time->items + items};
}

void device_log_times(const Device *device) {
    const KernelTime *end = device->times;
    double total = 0;
    for (; end < device->times + MAX_TIMED_KERNELS && end->name; end++)
        total += end->seconds;
    log_profile("%-22s %9s %6s %12s %12s", "kernel", "seconds", "share", "M items", "M items/s");
    for (const KernelTime *time = device->times; time < end; time++)
        log_profile("%-22s %9.4f %5.1f%% %12.2f %12.1f", time->name, time->seconds, 100 * time->seconds / total,
                    time->items / 1e6, time->items / 1e6 / time->seconds);
}
