/* The commands and their options. Parsing, --help, the man page and the bash completion all read these tables. */
#pragma once
#include <stdbool.h>

typedef enum {
    COMMAND_INDEX,
    COMMAND_SINGLE,
    COMMAND_PAIR,
    COMMAND_MEM,
    COMMAND_MERGE,
    COMMAND_INFO,
    COMMAND_COUNT
} CommandId;

typedef struct {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    const char *details;
    const char *example;
    int min_operands, max_operands;
} Command;

/* In the order of --help. */
typedef enum {
    OPTION_INDEX,
    OPTION_OUTPUT,
    OPTION_INDEX_OUTPUT,
    OPTION_THREADS,
    OPTION_READ_GROUP,
    OPTION_ALLOW_ANY_NAMES,
    OPTION_HELP,

    OPTION_DEVICE,
    OPTION_GPUS,
    OPTION_GPU_MEMORY,
    OPTION_SEEDING,

    OPTION_SAMPLE_SHEET,
    OPTION_SAMPLE,
    OPTION_INTERLEAVED,
    OPTION_PHRED64,
    OPTION_COPY_COMMENTS,
    OPTION_SHARD,

    OPTION_FORMAT,
    OPTION_COMPRESSION_LEVEL,
    OPTION_HEADER,
    OPTION_EQX,
    OPTION_UNALIGNED,
    OPTION_FORCE,
    OPTION_SOFT_CLIP,
    OPTION_SPLIT_AS_SECONDARY,

    OPTION_SORT,
    OPTION_MARKDUP,
    OPTION_STATS,
    OPTION_SORT_MEMORY,
    OPTION_TMP_DIR,
    OPTION_METRICS,
    OPTION_OPTICAL_DISTANCE,

    OPTION_INSERT,
    OPTION_ORIENTATION,
    OPTION_UNPAIRED_PENALTY,
    OPTION_NO_RESCUE,
    OPTION_NO_DEEP_DP,

    OPTION_MATCH,
    OPTION_MISMATCH,
    OPTION_GAP_OPEN,
    OPTION_GAP_EXTEND,
    OPTION_CLIP_PENALTY,
    OPTION_MIN_SCORE,
    OPTION_SEED_LENGTH,
    OPTION_NO_RESEED,

    OPTION_PRESET,
    OPTION_REPORT,
    OPTION_MAX_HITS,
    OPTION_MAX_CLIP,
    OPTION_END_TO_END,
    OPTION_MAX_MISMATCHES,

    OPTION_INDEX_BISULFITE,
    OPTION_INFO_BISULFITE,
    OPTION_BISULFITE,
    OPTION_NON_DIRECTIONAL,
    OPTION_PBAT,

    OPTION_BATCH_SIZE,
    OPTION_READ_THREADS,
    OPTION_TRACEBACK,
    OPTION_VECTORS,
    OPTION_NO_QGROUPS,
    OPTION_WORK_MEMORY,
    OPTION_PROFILE,
    OPTION_COUNT
} OptionId;

typedef struct {
    const char *name;  /* without the dashes */
    char letter;       /* or 0 */
    unsigned commands; /* bit `CommandId` is set for each command that takes it */
    const char *value; /* what --help calls it, or its choices between bars; NULL for a switch */
    const char *help;
    const char *section; /* the heading that opens at this option, or NULL */
} Option;

typedef enum {
    BWA_HONOURED,
    BWA_IGNORED, /* it tunes a search that this program doesn't share; the log notes it */
    BWA_REFUSED,
} BwaTreatment;

/* An option that only bwa mem has. */
typedef struct {
    char letter;
    const char *value; /* what --help calls it; NULL for a switch */
    BwaTreatment treatment;
    const char *text;     /* its help or, for an option that is refused, the reason */
    const char *harmless; /* the value with which a refused option is accepted all the same: bwa's default */
} BwaOption;

typedef enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 } ExitStatus;
enum { EXIT_STATUS_COUNT = EXIT_USAGE + 1 };

extern const Command COMMANDS[COMMAND_COUNT];
extern const Option OPTIONS[OPTION_COUNT];
extern const BwaOption BWA_OPTIONS[]; /* ends with a letter of 0 */
extern const char *const EXIT_MEANINGS[EXIT_STATUS_COUNT];

static inline bool command_takes(CommandId command, const Option *option) {
    return option->commands >> command & 1;
}

/* Or 0. In bwa mem, -h is another option. */
static inline char letter_of(CommandId command, const Option *option) {
    return (char)(command == COMMAND_MEM && option == &OPTIONS[OPTION_HELP] ? 0 : option->letter);
}
