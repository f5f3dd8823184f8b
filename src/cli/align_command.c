#include "commands.h"
#include "pipeline.h"

static bool read_input(const Arguments *arguments, RunOptions *options, Error *error) {
    bool two_files = arguments->operand_count == 2, interleaved = given(arguments, OPTION_INTERLEAVED);
    options->input = (ReaderOptions){
        .paths = {arguments->operands[0], two_files ? arguments->operands[1] : NULL},
        .interleaved = interleaved,
        .phred64 = given(arguments, OPTION_PHRED64),
        .copy_comments = given(arguments, OPTION_COPY_COMMENTS),
        .bisulfite = given(arguments, OPTION_BISULFITE),
        /* One stream a file costs the least CPU time, and keeps up with alignment on the CPU. */
        .threads = options->devices.kind == DEVICE_CPU ? 1 : options->threads,
    };
    if (interleaved && two_files)
        return FAIL(error, "--interleaved takes one file, and two were given");
    if (arguments->command == COMMAND_PAIR && !interleaved && !two_files)
        return FAIL(error, "'pair' needs two files, or one with --interleaved");
    return true;
}

static bool read_output(const Arguments *arguments, const char *command_line, RunOptions *options, Error *error) {
    OutputOptions *output = &options->output;
    *output = (OutputOptions){
        .path = arguments->values[OPTION_OUTPUT],
        .compression_level = DEFAULT_COMPRESSION,
        .unaligned_path = arguments->values[OPTION_UNALIGNED],
        .paired = arguments->command == COMMAND_PAIR,
        .command_line = command_line,
        .soft_clip_supplementary = given(arguments, OPTION_SOFT_CLIP),
        .split_as_secondary = given(arguments, OPTION_SPLIT_AS_SECONDARY),
        .threads = options->threads,
    };
    int format = (int)output_format_of(output->path);
    if (!read_choice(arguments, OPTION_FORMAT, &format, error))
        return false;
    output->format = (OutputFormat)format;
    return read_number(arguments, OPTION_COMPRESSION_LEVEL, 0, MAX_COMPRESSION, &output->compression_level, error) &&
           read_sort_options(arguments, output, error) &&
           (!given(arguments, OPTION_READ_GROUP) ||
            read_group_parse(arguments->values[OPTION_READ_GROUP], &output->read_group, error));
}

static bool read_insert(const Arguments *arguments, RunOptions *options, Error *error) {
    int orientation = ORIENTATION_FR, *bounds = options->insert_bounds;
    if (!read_choice(arguments, OPTION_ORIENTATION, &orientation, error) ||
        !read_two_numbers(arguments, OPTION_INSERT, MAX_INSERT, false, bounds, error))
        return false;
    options->orientation = (Orientation)orientation;
    options->has_orientation = given(arguments, OPTION_ORIENTATION);
    options->has_insert = given(arguments, OPTION_INSERT);
    return bounds[0] <= bounds[1] ||
           FAIL(error, "--insert takes MIN,MAX, and %d is more than %d", bounds[0], bounds[1]);
}

static bool read_hardware(const Arguments *arguments, RunOptions *options, Error *error) {
    if (!read_threads(arguments, &options->threads, error) || !read_devices(arguments, &options->devices, error) ||
        !read_choice(arguments, OPTION_SEEDING, &options->seeding, error))
        return false;
    if (options->seeding != SEEDING_GPU)
        return true;
    if (options->devices.kind == DEVICE_CPU)
        return FAIL(error, "--seeding gpu and --device cpu contradict each other; drop one");
    options->devices.kind = DEVICE_GPU;
    return true;
}

static bool read_test_switches(const Arguments *arguments, RunOptions *options, Error *error) {
    EngineOptions *engine = &options->engine;
    int traceback = TRACEBACK_AUTO, vectors = VECTORS_AUTO;
    if (!read_choice(arguments, OPTION_TRACEBACK, &traceback, error) ||
        !read_choice(arguments, OPTION_VECTORS, &vectors, error))
        return false;
    engine->traceback = traceback;
    engine->vectors = vectors;
    engine->no_qgroups = given(arguments, OPTION_NO_QGROUPS);
    engine->profile = given(arguments, OPTION_PROFILE);
    int largest_batch = MAX_BATCH_READS / (arguments->command == COMMAND_PAIR ? 2 : 1);
    return read_size(arguments, OPTION_WORK_MEMORY, &engine->work_bytes, error) &&
           read_number(arguments, OPTION_BATCH_SIZE, 1, largest_batch, &options->batch_size, error);
}

ExitStatus align_command(const Arguments *arguments, const char *command_line, Error *error) {
    RunOptions options = {.index_name = arguments->values[OPTION_INDEX]};
    ExitStatus status = EXIT_USAGE;
    if (read_hardware(arguments, &options, error) && read_input(arguments, &options, error) &&
        read_output(arguments, command_line, &options, error) && read_insert(arguments, &options, error) &&
        read_settings(arguments, &options.settings, error) && read_test_switches(arguments, &options, error))
        status = pipeline_run(&options, error) ? EXIT_OK : EXIT_FAILED;
    read_group_free(&options.output.read_group);
    return status;
}
