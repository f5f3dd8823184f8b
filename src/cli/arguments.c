#include "arguments.h"

#include <getopt.h>
#include <string.h>

#include "lookup.h"
#include "support/portable.h"

enum { LETTERS = 128 };
enum { FIRST_LONG_CODE = 256 }; /* getopt_long returns this plus the OptionId, past every letter */

/* The tables as getopt_long wants them. */
typedef struct {
    char letters[2 * LETTERS]; /* each may take a colon */
    struct option names[OPTION_COUNT + 1];
    OptionId by_letter[LETTERS];
} Grammar;

static void add_letter(Grammar *grammar, char letter, bool takes_value) {
    char *end = grammar->letters + strlen(grammar->letters);
    end[0] = letter;
    end[1] = takes_value ? ':' : '\0';
}

static void build_grammar(CommandId command, Grammar *grammar) {
    /* '-' returns operands in place, whatever POSIXLY_CORRECT says; ':' tells a missing value from a wrong option. */
    *grammar = (Grammar){.letters = "-:"};
    struct option *name = grammar->names;
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const Option *option = &OPTIONS[id];
        if (!command_takes(command, option))
            continue;
        if (option->name)
            *name++ = (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                      FIRST_LONG_CODE + (int)id};
        if (letter_of(command, option)) {
            grammar->by_letter[(unsigned char)option->letter] = id == OPTION_BWA_OUTPUT ? OPTION_OUTPUT : id;
            add_letter(grammar, option->letter, option->value);
        }
    }
}

/* getopt_long also takes abbreviations, which would break whenever an option is added. */
static bool is_spelled_out(const char *word, const Option *option) {
    return strcspn(word + 2, "=") == strlen(option->name);
}

static bool keep_value(Arguments *arguments, OptionId id, const char *value, Error *error) {
    if (value && !*value && OPTIONS[id].kind == OWN_OPTION)
        return FAIL(error, "--%s was given an empty value", OPTIONS[id].name);
    arguments->values[id] = value ? value : "";
    if (id == OPTION_KNOWN_SITES) {
        if (arguments->known_sites_count == MAX_KNOWN_SITES_FILES)
            return FAIL(error, "--known-sites was given more than %d times; join the files", MAX_KNOWN_SITES_FILES);
        arguments->known_sites[arguments->known_sites_count++] = value;
    }
    if (id != OPTION_HEADER)
        return true;
    if (arguments->header_count == MAX_HEADER_ARGUMENTS)
        return FAIL(error, "-H was given more than %d times; put the lines in a file", MAX_HEADER_ARGUMENTS);
    arguments->headers[arguments->header_count++] = value;
    return true;
}

static bool parse_options(int count, char **words, Arguments *arguments, Error *error) {
    Grammar grammar;
    build_grammar(arguments->command, &grammar);
    optind = 0;
    for (;;) {
        const char *word = words[max_int(optind, 1)];
        int code = getopt_long(count, words, grammar.letters, grammar.names, NULL);
        if (code == -1)
            break;
        if (code == 1) {
            arguments->operands[arguments->operand_count++] = optarg;
            continue;
        }
        if (code == ':')
            return FAIL(error, "%s needs a value; see 'aligner %s --help'", word, words[0]);
        bool is_long = code >= FIRST_LONG_CODE;
        OptionId id = is_long ? (OptionId)(code - FIRST_LONG_CODE) : grammar.by_letter[code];
        if (code == '?' || (is_long && !is_spelled_out(word, &OPTIONS[id])))
            return refuse_option(arguments->command, word, error);
        if (!keep_value(arguments, id, optarg, error))
            return false;
    }
    while (optind < count)
        arguments->operands[arguments->operand_count++] = words[optind++];
    return true;
}

bool arguments_parse(int count, char **words, Arguments *arguments, Error *error) {
    /* Operands are gathered over the words that have already been read. */
    *arguments = (Arguments){.operands = words + 1};
    if (!find_command(words[0], &arguments->command, error) || !parse_options(count, words, arguments, error))
        return false;
    const Command *command = &COMMANDS[arguments->command];
    int files = arguments->operand_count;
    for (int i = 0; i < files; i++)
        if (!*arguments->operands[i])
            return FAIL(error, "file name %d is empty; check for an unset shell variable", i + 1);
    if (given(arguments, OPTION_SAMPLE) && !given(arguments, OPTION_SAMPLE_SHEET) && !given(arguments, OPTION_HELP))
        return FAIL(error, "--sample chooses rows of a sheet; add --sample-sheet FILE, or name the sample with -R");
    if (arguments->command == COMMAND_INFO && given(arguments, OPTION_SAMPLE_SHEET) &&
        (given(arguments, OPTION_INDEX) || given(arguments, OPTION_INFO_BISULFITE)))
        return FAIL(error, "'info' describes either a sample sheet or an index; run it once for each");
    if (given(arguments, OPTION_SAMPLE_SHEET) && !given(arguments, OPTION_HELP))
        return files == 0 ||
               FAIL(error, "--sample-sheet names the files of reads, so leave out '%s' (-x names the reference)",
                    arguments->operands[0]);
    if (given(arguments, OPTION_HELP) || (files >= command->min_operands && files <= command->max_operands))
        return true;
    return FAIL(error, "%d file name%s given; usage: aligner %s %s%s", files, files == 1 ? " was" : "s were",
                command->name, command->usage,
                files > 0 && command_takes(arguments->command, &OPTIONS[OPTION_INDEX]) ? " (-x names the reference)"
                                                                                       : "");
}
