#include "lookup.h"

#include <string.h>

#include "support/portable.h"

enum { LONGEST_NAME = 32 }; /* of a command or an option */

/* The edits, swaps of neighbours included, that turn the first `length` characters of `word` into `name`. */
static int typing_distance(const char *word, int length, const char *name) {
    int name_length = (int)strlen(name), table[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    if (length > LONGEST_NAME)
        return length;
    for (int i = 0; i <= length; i++)
        for (int j = 0; j <= name_length; j++) {
            int best = i + j;
            if (i > 0 && j > 0)
                best = min_int(table[i - 1][j - 1] + (word[i - 1] != name[j - 1]),
                               min_int(table[i - 1][j], table[i][j - 1]) + 1);
            if (i > 1 && j > 1 && word[i - 1] == name[j - 2] && word[i - 2] == name[j - 1])
                best = min_int(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    return table[length][name_length];
}

typedef struct {
    const char *name; /* NULL while nothing is near enough */
    int distance;
} Suggestion;

static void consider(Suggestion *best, const char *word, int length, const char *name) {
    int distance = typing_distance(word, length, name);
    bool abbreviates = length >= 3 && strncmp(word, name, (size_t)length) == 0;
    if ((abbreviates || distance <= (length + 2) / 4 + (length > 2)) && (!best->name || distance < best->distance))
        *best = (Suggestion){name, distance};
}

bool find_command(const char *word, CommandId *command, Error *error) {
    Suggestion best = {0};
    for (*command = 0; *command < COMMAND_COUNT; ++*command) {
        if (strcmp(word, COMMANDS[*command].name) == 0)
            return true;
        consider(&best, word, (int)strlen(word), COMMANDS[*command].name);
    }
    consider(&best, word, (int)strlen(word), "--help");
    consider(&best, word, (int)strlen(word), "--version");
    if (best.name)
        return FAIL(error, "unknown command '%s'; did you mean '%s'?", word, best.name);
    if (word[0] == '-')
        return FAIL(error, "a command must come before '%s'; 'aligner --help' lists the commands", word);
    return FAIL(error, "unknown command '%s'; 'aligner --help' lists the commands", word);
}

bool refuse_option(CommandId command, const char *word, Error *error) {
    const char *name = word + strspn(word, "-"), *command_name = COMMANDS[command].name;
    int length = (int)strcspn(name, "="), shown = (int)(name - word) + length;
    Suggestion own = {0}, other = {0};
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option->name)
            consider(command_takes(command, option) ? &own : &other, name, length, option->name);
    bool is_own = own.name && own.distance == 0;
    if (is_own && name == word + 2)
        return FAIL(error, "--%s takes no value", own.name);
    if (!is_own && other.name && other.distance == 0)
        return FAIL(error, "--%s is not an option of '%s'; see 'aligner %s --help'", other.name, command_name,
                    command_name);
    if (own.name)
        return FAIL(error, "unknown option '%.*s'; did you mean '--%s'?", shown, word, own.name);
    return FAIL(error, "unknown option '%.*s'; see 'aligner %s --help'", shown, word, command_name);
}
