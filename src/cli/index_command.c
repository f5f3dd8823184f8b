#include "commands.h"
#include "index/index.h"

ExitStatus index_command(const Arguments *arguments, Error *error) {
    IndexBuildOptions options = {
        .fasta_path = arguments->operands[0],
        .index_path = arguments->values[OPTION_INDEX_OUTPUT],
        .allow_any_names = given(arguments, OPTION_ALLOW_ANY_NAMES),
        .bisulfite = given(arguments, OPTION_INDEX_BISULFITE),
    };
    DeviceOptions device_options;
    if (!read_threads(arguments, &options.threads, error) || !read_devices(arguments, &device_options, error))
        return EXIT_USAGE;
    /* One card sorts: the first that was named. */
    device_options.all_cards = false;
    device_options.card_count = device_options.card_count > 0;
    Devices devices;
    if (!devices_open(&device_options, options.threads, &devices, error))
        return EXIT_FAILED;
    options.card = devices.card_count > 0 ? devices.cards[0] : -1;
    options.gpu_memory = device_options.gpu_memory;
    return index_build(&options, error) ? EXIT_OK : EXIT_FAILED;
}
