/* Reads the options' values. */
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "support/resources.h"

static bool refuse_value(const Arguments *arguments, OptionId id, const char *wanted, Error *error) {
    const Option *option = &OPTIONS[id];
    char letter[8] = "";
    if (option->letter)
        (void)snprintf(letter, sizeof letter, "-%c/", option->letter);
    return FAIL(error, "%s--%s takes %s, not '%s'", letter, option->name, wanted, arguments->values[id]);
}

bool check_need(const Arguments *arguments, OptionId option, bool is_met, OptionId needed, Error *error) {
    return !given(arguments, option) || is_met ||
           FAIL(error, "--%s needs --%s", OPTIONS[option].name, OPTIONS[needed].name);
}

int parse_numbers(const char *text, int min, int max, int *numbers, int capacity) {
    for (int count = 0; count < capacity && isdigit((unsigned char)*text);) {
        char *end = NULL;
        long long number = strtoll(text, &end, 10);
        if (number < min || number > max)
            break;
        numbers[count++] = (int)number;
        if (*end != ',')
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

bool read_number(const Arguments *arguments, OptionId option, int min, int max, int *number, Error *error) {
    if (!given(arguments, option) || parse_numbers(arguments->values[option], min, max, number, 1))
        return true;
    char wanted[64];
    (void)snprintf(wanted, sizeof wanted, "a whole number from %d to %d", min, max);
    return refuse_value(arguments, option, max == ANY_NUMBER ? "a small whole number" : wanted, error);
}

bool read_two_numbers(const Arguments *arguments, OptionId option, int max, bool one_serves, int numbers[2],
                      Error *error) {
    if (!given(arguments, option))
        return true;
    int count = parse_numbers(arguments->values[option], 0, max, numbers, 2);
    if (count == 2 || (count == 1 && one_serves)) {
        numbers[1] = numbers[count - 1];
        return true;
    }
    char wanted[96];
    (void)snprintf(wanted, sizeof wanted, "%s: whole numbers from 0 to %d", OPTIONS[option].value, max);
    return refuse_value(arguments, option, max >= ANY_NUMBER ? "one or two small whole numbers" : wanted, error);
}

bool read_choice(const Arguments *arguments, OptionId option, int *choice, Error *error) {
    const char *value = arguments->values[option], *name = OPTIONS[option].value;
    if (!value)
        return true;
    for (int number = 0; *name; number++) {
        size_t length = strcspn(name, "|");
        if (strlen(value) == length && strncasecmp(value, name, length) == 0) {
            *choice = number;
            return true;
        }
        name += length + (name[length] == '|');
    }
    return refuse_value(arguments, option, OPTIONS[option].value, error);
}

bool read_size(const Arguments *arguments, OptionId option, size_t *bytes, Error *error) {
    static const char units[] = "KMGT";
    const char *value = arguments->values[option];
    if (!value)
        return true;
    char *end = NULL;
    double size = strtod(value, &end);
    /* A bare 14 could mean bytes or gigabytes, so the unit is required. */
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit && (!end[1] || strcasecmp(end + 1, "B") == 0 || strcasecmp(end + 1, "iB") == 0)) {
        size *= (double)(1ULL << 10 * (unit - units + 1));
        if (size >= 1 && size < 0x1p60) {
            *bytes = (size_t)size;
            return true;
        }
    }
    return refuse_value(arguments, option, "a size with its unit, such as 512M or 14G", error);
}

bool read_shard(const Arguments *arguments, Shard *shard, Error *error) {
    const char *value = arguments->values[OPTION_SHARD];
    if (!value)
        return true;
    char *end = NULL;
    long long number = isdigit((unsigned char)*value) ? strtoll(value, &end, 10) : 0;
    if (number < 1 || *end != '/' || !parse_numbers(end + 1, 1, ANY_NUMBER, &shard->count, 1) || number > shard->count)
        return refuse_value(arguments, OPTION_SHARD, "I/N, with I from 1 to N", error);
    shard->number = (int)number - 1;
    return true;
}

bool read_threads(const Arguments *arguments, int *threads, Error *error) {
    *threads = min_int(usable_cores(), MAX_THREADS);
    return read_number(arguments, OPTION_THREADS, 1, MAX_THREADS, threads, error);
}

bool read_devices(const Arguments *arguments, DeviceOptions *devices, Error *error) {
    *devices = (DeviceOptions){0};
    int kind = DEVICE_AUTO;
    if (!read_choice(arguments, OPTION_DEVICE, &kind, error) ||
        !read_size(arguments, OPTION_GPU_MEMORY, &devices->gpu_memory, error))
        return false;
    devices->kind = kind;
    const char *list = arguments->values[OPTION_GPUS];
    if (!list)
        return true;
    if (kind == DEVICE_CPU)
        return FAIL(error, "--gpus and --device cpu contradict each other; drop one");
    devices->kind = DEVICE_GPU;
    devices->all_cards = strcmp(list, "all") == 0;
    devices->card_count = parse_numbers(list, 0, INT_MAX, devices->cards, MAX_CARDS);
    return devices->all_cards || devices->card_count > 0 ||
           refuse_value(arguments, OPTION_GPUS, "card numbers, such as 0 or 0,1, or all", error);
}
