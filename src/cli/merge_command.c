#include "commands.h"

ExitStatus merge_command(const Arguments *arguments, const char *command_line, Error *error) {
    int threads = 0;
    DeviceOptions devices;
    OutputOptions output;
    if (!read_threads(arguments, &threads, error) || !read_devices(arguments, &devices, error) ||
        !read_output(arguments, command_line, threads, &output, error))
        return EXIT_USAGE;
    error_set(error, "this build cannot merge yet");
    return EXIT_FAILED;
}
