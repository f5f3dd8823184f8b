/* The commands, and the options of options.def as a table. */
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

typedef enum {
#define ROW(id, ...) OPTION_##id,
#include "options.def"
    OPTION_COUNT
} OptionId;

typedef enum {
    OWN_OPTION,
    /* The others are letters that only bwa mem has. */
    BWA_HONOURED,
    BWA_IGNORED, /* it tunes a search that this program doesn't share; the log notes it */
    BWA_REFUSED,
} OptionKind;

/* A row of options.def: an option, or a heading, which no command takes. */
typedef struct {
    const char *section; /* a heading's text, else NULL */
    OptionKind kind;
    const char *name;     /* without the dashes; NULL for bwa's letters */
    char letter;          /* or 0 */
    unsigned commands;    /* bit `CommandId` is set for each command that takes it */
    const char *value;    /* what --help calls it, or its choices between bars; NULL for a switch */
    const char *help;     /* for an option that is refused, the reason */
    const char *harmless; /* the value with which a refused option is accepted all the same: bwa's default */
} Option;

typedef enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 } ExitStatus;
enum { EXIT_STATUS_COUNT = EXIT_USAGE + 1 };

extern const Command COMMANDS[COMMAND_COUNT];
extern const Option OPTIONS[OPTION_COUNT];
extern const char *const EXIT_MEANINGS[EXIT_STATUS_COUNT];

static inline bool command_takes(CommandId command, const Option *option) {
    return option->commands >> command & 1;
}

/* Or 0. In bwa mem, -h is another option. */
static inline char letter_of(CommandId command, const Option *option) {
    return (char)(command == COMMAND_MEM && option == &OPTIONS[OPTION_HELP] ? 0 : option->letter);
}
