#include "commands.h"
#include "pipeline/merge.h"
#include "rna_options.h"

ExitStatus merge_command(const Arguments *arguments, const char *command_line, Error *error) {
    MergeOptions options = {.index_name = arguments->values[OPTION_INDEX],
                            .paths = (const char *const *)arguments->operands,
                            .path_count = arguments->operand_count,
                            .has_preset = given(arguments, OPTION_PRESET)};
    int threads = 0;
    if (!read_threads(arguments, &threads, error) || !read_devices(arguments, &options.devices, error) ||
        !read_output(arguments, command_line, threads, &options.output, &options.post, error) ||
        !read_rna_files(arguments, &options.post.rna, error))
        return EXIT_USAGE;
    return merge_run(&options, error) ? EXIT_OK : EXIT_FAILED;
}
