#include "bwa.h"
#include "checksum.h"
#include "inputs.h"
#include "rna_options.h"
#include "sample_runs.h"

static bool read_insert(const Arguments *arguments, RunOptions *options, Error *error) {
    int orientation = ORIENTATION_FR, bounds[2] = {0};
    if (!read_choice(arguments, OPTION_ORIENTATION, &orientation, error) ||
        !read_two_numbers(arguments, OPTION_INSERT, MAX_INSERT, false, bounds, error))
        return false;
    options->insert = insert_model_from_bounds(bounds[0], bounds[1], (Orientation)orientation);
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

static bool read_lifting(const Arguments *arguments, RunOptions *options, Error *error) {
    options->lift_alt = given(arguments, OPTION_LIFT_ALT);
    return !options->lift_alt || !options->ignore_alt ||
           FAIL(error, "--lift-alt and -j contradict each other; drop one");
}

static bool read_unaligned_trim(const Arguments *arguments, RunOptions *options, Error *error) {
    options->output.unaligned_trim = given(arguments, OPTION_UNALIGNED_TRIM);
    return check_need(arguments, OPTION_UNALIGNED_TRIM, options->output.unaligned_path, OPTION_UNALIGNED, error) &&
           check_need(arguments, OPTION_UNALIGNED_TRIM, trims(&options->settings), OPTION_TRIM, error);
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
    int largest_batch = MAX_BATCH_READS / (arguments->command == COMMAND_SINGLE ? 1 : 2);
    return read_size(arguments, OPTION_WORK_MEMORY, &engine->work_bytes, error) &&
           read_choice(arguments, OPTION_FORMATTER, &options->formatting, error) &&
           read_choice(arguments, OPTION_INFLATE, &options->inflating, error) &&
           read_size(arguments, OPTION_INFLATE_PIECE, &options->inflate_piece_bytes, error) &&
           read_number(arguments, OPTION_READ_THREADS, 1, MAX_THREADS, &options->read_threads, error) &&
           read_number(arguments, OPTION_BATCH_SIZE, 1, largest_batch, &options->batch_size, error);
}

/* A duplicate may lie in another shard. */
static bool check_shard(const RunOptions *options, Error *error) {
    return options->shard.count < 2 || !options->post.sort.mark_duplicates ||
           FAIL(error, "--markdup would miss the duplicates between shards; merge the shards, and mark the whole");
}

ExitStatus align_command(const Arguments *arguments, const char *command_line, Error *error) {
    RunOptions options = {.index_name = arguments->command == COMMAND_MEM ? arguments->operands[0]
                                                                          : arguments->values[OPTION_INDEX]};
    if (!read_hardware(arguments, &options, error) ||
        !read_output(arguments, command_line, options.threads, &options.output, &options.post, error) ||
        !read_insert(arguments, &options, error) || !read_settings(arguments, &options.settings, error) ||
        !read_rna_options(arguments, &options, error) || !read_bwa_options(arguments, &options, error) ||
        !read_lifting(arguments, &options, error) || !read_unaligned_trim(arguments, &options, error) ||
        !read_test_switches(arguments, &options, error) || !read_shard(arguments, &options.shard, error) ||
        !check_shard(&options, error))
        return EXIT_USAGE;
    if (names_samples(arguments))
        return run_samples(arguments, &options, error);
    Inputs inputs = {0};
    ExitStatus status = read_inputs(arguments, false, &inputs, error);
    if (status == EXIT_OK) {
        give_lanes(arguments, &inputs, 0, inputs.count, &options);
        options.options_checksum = checksum_options(&options);
        status = pipeline_run(&options, error) ? EXIT_OK : EXIT_FAILED;
    }
    inputs_free(&inputs);
    return status;
}
