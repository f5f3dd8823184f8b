#include "inputs.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/log.h"
#include "support/starts_with.h"
#include "support/stream.h"
#include "umi_options.h"

_Static_assert((int)MAX_LANES <= (int)MAX_INPUTS, "each row is an input");

enum { MAX_HEADER_FILE_BYTES = 1 << 30 }; /* a sequence dictionary of millions of contigs */

/* The content decides how a file is decoded. Such a name only spares the user --interleaved or -p. */
static bool is_named_as_bam(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && (!strcasecmp(ending, ".bam") || !strcasecmp(ending, ".ubam") || !strcasecmp(ending, ".cram"));
}

bool may_realign(const Arguments *arguments) {
    const char *last = arguments->operand_count ? arguments->operands[arguments->operand_count - 1] : NULL;
    return !last || is_named_as_bam(last) || given(arguments, OPTION_INTERLEAVED) || given(arguments, OPTION_BWA_MIXED);
}

static bool is_paired(const InputOptions *lane) {
    return lane->reader.paths[1] || lane->reader.interleaved;
}

static bool set_files(const Arguments *arguments, const char *first, const char *second, InputOptions *lane,
                      Error *error) {
    bool is_mem = arguments->command == COMMAND_MEM, is_pair = arguments->command == COMMAND_PAIR;
    bool interleaved = given(arguments, OPTION_INTERLEAVED), holds_mates = !second && is_named_as_bam(first);
    ReaderOptions *reader = &lane->reader;
    lane->is_named_as_bam = holds_mates;
    *reader = (ReaderOptions){
        .paths = {first, second},
        .interleaved = interleaved || (is_pair && holds_mates),
        .mixed = is_mem && (holds_mates || given(arguments, OPTION_BWA_MIXED)),
        .phred64 = given(arguments, OPTION_PHRED64),
        .copy_comments = given(arguments, OPTION_COPY_COMMENTS),
        .keep_originals = given(arguments, OPTION_UNALIGNED),
        .cram_reference = arguments->values[OPTION_CRAM_REFERENCE],
    };
    if (interleaved && second)
        return FAIL(error, "--interleaved takes one file, and two were given");
    if (second && !is_pair && !is_mem)
        return FAIL(error, "'single' takes one file a lane; use 'pair'");
    return read_umi_source(arguments, reader, error);
}

static bool read_operands(const Arguments *arguments, InputOptions *lane, Error *error) {
    int skipped = arguments->command == COMMAND_MEM; /* the reference */
    const char *first = arguments->operands[skipped];
    const char *second = arguments->operand_count > skipped + 1 ? arguments->operands[skipped + 1] : NULL;
    if (second && given(arguments, OPTION_BWA_MIXED)) {
        log_warning("with -p, the second file (%s) is ignored", second);
        second = NULL;
    }
    if (!set_files(arguments, first, second, lane, error))
        return false;
    if (arguments->command == COMMAND_PAIR && !is_paired(lane))
        return FAIL(error, "'pair' needs two files, or one with --interleaved, or one named *.bam or *.cram");
    return !given(arguments, OPTION_READ_GROUP) ||
           read_group_parse(arguments->values[OPTION_READ_GROUP], &lane->read_group, error);
}

/* The sheet's text stays text, where -R's has escapes. `platform` is NULL, or serves a row with no PL. */
static bool copy_read_group(const char *line, const char *platform, ReadGroup *group, Error *error) {
    const char *id = line + strlen("@RG\tID:");
    bool adds = platform && !header_field(line, "PL").length;
    group->id = strndup(id, strcspn(id, "\t"));
    if (asprintf(&group->line, "%s%s%s", line, adds ? "\tPL:" : "", adds ? platform : "") < 0)
        group->line = NULL;
    return (group->line && group->id) || FAIL(error, "there is no memory left for the read group");
}

static bool read_row(const Arguments *arguments, Inputs *inputs, int number, Error *error) {
    const SheetRow *row = &inputs->sheet.rows[number];
    InputOptions *lane = &inputs->lanes[number];
    if (!set_files(arguments, row->paths[0], row->paths[1], lane, error) ||
        !copy_read_group(row->read_group, arguments->values[OPTION_PLATFORM], &lane->read_group, error))
        return false;
    lane->is_sheet_row = lane->reader.allows_single_reads = true;
    lane->has_default_library = row->has_default_library;
    if (arguments->command == COMMAND_PAIR && !is_paired(lane) && !inputs->sheet.has_read2_column)
        return FAIL(error, "'pair' needs two files, and there is no column read2 or fastq_2; add it, or use 'single'");
    return true;
}

static bool check_one_run(const SampleSheet *sheet, const char *path, Error *error) {
    char samples[sizeof(Error) / 2];
    if (sheet->has_sample_column && sample_sheet_list_samples(sheet, samples, sizeof samples))
        return FAIL(error,
                    "%s lists the samples %s; choose one with --sample NAME, or put {sample} in the outputs' names",
                    path, samples);
    if (sheet->count > MAX_LANES)
        return FAIL(error, "%s: line %d: there are more than %d lanes; choose one SM with --sample NAME", path,
                    sheet->rows[MAX_LANES].line, MAX_LANES);
    for (const SheetRow *row = sheet->rows; row < sheet->rows + sheet->count; row++)
        for (const SheetRow *earlier = sheet->rows; earlier < row; earlier++) {
            HeaderField id = header_field(row->read_group, "ID"), other = header_field(earlier->read_group, "ID");
            if (id.length == other.length && memcmp(id.text, other.text, (size_t)id.length) == 0)
                return FAIL(error, "%s: line %d: line %d has the ID '%.*s' too; give each lane its own", path,
                            row->line, earlier->line, id.length, id.text);
        }
    return true;
}

static bool make_lanes(Inputs *inputs, int count, Error *error) {
    inputs->lanes = allocate_zeroed((size_t)count, sizeof(InputOptions), error);
    inputs->count = inputs->lanes ? count : 0;
    return inputs->lanes != NULL;
}

static bool read_sheet(const Arguments *arguments, bool by_sample, Inputs *inputs, Error *error) {
    const char *path = arguments->values[OPTION_SAMPLE_SHEET];
    SampleSheet *sheet = &inputs->sheet;
    if (!sample_sheet_read(path, arguments->values[OPTION_SAMPLE], sheet, error) ||
        (!by_sample && !check_one_run(sheet, path, error)) || !make_lanes(inputs, sheet->count, error))
        return false;
    if (by_sample)
        sample_sheet_group(sheet);
    Error problem;
    for (int number = 0; number < sheet->count; number++)
        if (!read_row(arguments, inputs, number, &problem))
            return FAIL(error, "%s: line %d: %s", path, sheet->rows[number].line, problem.message);
    return sample_sheet_check_files(sheet, path, error);
}

static void set_pairing(const Arguments *arguments, RunOptions *options) {
    OutputOptions *output = &options->output;
    output->paired = true;
    for (int i = 0; i < options->input_count; i++)
        output->paired &= is_paired(&options->inputs[i]);
    if (arguments->command == COMMAND_PAIR && !output->paired && output->unaligned_path &&
        strchr(output->unaligned_path, '%'))
        log_warning("some lanes have single reads, so all unaligned reads go to one file, named %s",
                    output->unaligned_path);
}

/* As in bwa mem, lines that don't start with @ are passed over, so a whole SAM file serves. */
static bool read_header_file(const char *path, Buffer *lines, Error *error) {
    Buffer text = {0};
    size_t size_before = lines->size;
    bool ok = read_text_file(path, MAX_HEADER_FILE_BYTES, &text, error);
    char *rest = text.data;
    for (int number = 1; ok && rest; number++) {
        const char *line = strsep(&rest, "\n");
        Error problem;
        ok = line[0] != '@' || header_lines_add(lines, line, strlen(line), !strchr(line, '\t'), &problem) ||
             FAIL(error, "%s: line %d: %s", path, number, problem.message);
    }
    buffer_free(&text);
    return ok && (lines->size > size_before || FAIL(error, "%s has no line that starts with @, which -H needs", path));
}

static ExitStatus read_header_lines(const Arguments *arguments, Inputs *inputs, const char **files, Error *error) {
    for (int i = 0; i < arguments->header_count; i++) {
        const char *value = arguments->headers[i];
        if (value[0] == '@' && !header_lines_add(&inputs->header_lines, value, strlen(value), true, error))
            return EXIT_USAGE;
        if (value[0] != '@' && !read_header_file(*files++ = value, &inputs->header_lines, error))
            return EXIT_FAILED;
    }
    return EXIT_OK;
}

/* A comment's read group needs its line from -H. The lanes' own are added only to be checked against those. */
static bool check_read_groups(Inputs *inputs, int first, int count, Error *error) {
    Buffer *lines = &inputs->header_lines;
    size_t size = lines->size;
    bool has_groups = size > 0 && (starts_with(lines->data, "@RG") || strstr(lines->data, "\n@RG"));
    for (InputOptions *lane = inputs->lanes + first; lane < inputs->lanes + first + count; lane++) {
        const char *line = lane->read_group.line;
        lane->reader.copy_comment_read_groups = !line && has_groups;
        if (line && !header_lines_add(lines, line, strlen(line), false, error))
            return false;
    }
    if (lines->size == 0)
        return true;
    bool ok = header_lines_check(lines->data, error);
    lines->data[lines->size = size] = '\0';
    return ok;
}

/* The sheet, and the reads of all its samples. Returns the list's end, where there is room for the files of -H. */
static const char **list_other_files(const char *sheet_path, Inputs *inputs, Error *error) {
    const SampleSheet *sheet = &inputs->sheet;
    size_t most = 2 * (size_t)sheet->total + MAX_HEADER_ARGUMENTS + 2;
    const char **end = inputs->other_files = (const char **)allocate_zeroed(most, sizeof *end, error);
    if (!end || !sheet_path)
        return end;
    *end++ = sheet_path;
    for (int i = 0; i < sheet->total; i++)
        for (int mate = 0; mate < 2 && sheet->rows[i].paths[mate]; mate++)
            *end++ = sheet->rows[i].paths[mate];
    return end;
}

static bool check_sheet_options(const Arguments *arguments, Error *error) {
    bool has_sheet = given(arguments, OPTION_SAMPLE_SHEET);
    for (const char *letter = arguments->values[OPTION_PLATFORM]; letter && *letter; letter++)
        if (!isgraph((unsigned char)*letter))
            return FAIL(error, "--platform takes one word, such as ILLUMINA");
    if (has_sheet && given(arguments, OPTION_READ_GROUP))
        return FAIL(error, "-R and --sample-sheet contradict each other, as the sheet gives the read groups; drop -R, "
                           "and give any PL with --platform");
    return has_sheet || !given(arguments, OPTION_PLATFORM) ||
           FAIL(error, "--platform needs --sample-sheet; with -R, add PL to its line");
}

ExitStatus read_inputs(const Arguments *arguments, bool by_sample, Inputs *inputs, Error *error) {
    const char *sheet = arguments->values[OPTION_SAMPLE_SHEET];
    if (!check_sheet_options(arguments, error))
        return EXIT_USAGE;
    if (sheet ? !read_sheet(arguments, by_sample, inputs, error) : !make_lanes(inputs, 1, error))
        return EXIT_FAILED;
    if (!sheet && !read_operands(arguments, inputs->lanes, error))
        return EXIT_USAGE;
    const char **header_files = list_other_files(sheet, inputs, error);
    ExitStatus status = header_files ? read_header_lines(arguments, inputs, header_files, error) : EXIT_FAILED;
    for (int first = 0, count; status == EXIT_OK && first < inputs->count; first += count) {
        count = by_sample ? sample_sheet_lanes(&inputs->sheet, first) : inputs->count;
        status = check_read_groups(inputs, first, count, error) ? EXIT_OK : EXIT_USAGE;
    }
    return status;
}

void give_lanes(const Arguments *arguments, const Inputs *inputs, int first, int count, RunOptions *options) {
    options->inputs = inputs->lanes + first;
    options->input_count = count;
    options->other_files = inputs->other_files;
    options->header_lines = inputs->header_lines.data;
    set_pairing(arguments, options);
}

void inputs_free(Inputs *inputs) {
    for (InputOptions *lane = inputs->lanes; lane < inputs->lanes + inputs->count; lane++)
        read_group_free(&lane->read_group);
    free(inputs->lanes);
    sample_sheet_free(&inputs->sheet);
    buffer_free(&inputs->header_lines);
    free((void *)inputs->other_files);
}
