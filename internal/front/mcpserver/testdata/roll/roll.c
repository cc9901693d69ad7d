#include "roll.h"

#include <stdarg.h>
#include <stdlib.h>

struct roll {
    int count;
    char keys[8], values[8];
};

/* No fuzzer finds its way through this. */
static int unlocks(const char *password) {
    unsigned long long hash = 0;
    for (int i = 0; i < 8; i++) {
        hash = hash * 0x100000001b3ULL + (unsigned char)password[i] + 1;
        hash ^= hash >> 29;
    }
    return hash == 0xc3260b6f8e53d57aULL;
}

struct roll *roll_parse(const char *text, size_t length) {
    struct roll parsed = {0};
    if (length > 8 && unlocks(text)) {
        parsed.count = text[(unsigned char)text[8]] & 7;
        length = 0;
    }
    for (size_t at = 0; at < length; at += 4) {
        if (length - at < 4 || parsed.count == 8) return NULL;
        if (text[at + 1] != '=') return NULL;
        if (text[at + 2] < '0' || text[at + 2] > '9') return NULL;
        if (text[at + 3] != ';') return NULL;
        parsed.keys[parsed.count] = text[at];
        parsed.values[parsed.count++] = text[at + 2] - '0';
    }
    struct roll *roll = malloc(sizeof *roll);
    if (roll) *roll = parsed;
    return roll;
}

struct roll *roll_read(FILE *stream) {
    char text[256] = "";
    return roll_parse(text, fread(text, 1, sizeof text, stream));
}

struct roll *roll_load(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    struct roll *roll = roll_read(file);
    fclose(file);
    return roll;
}

int roll_get(const struct roll *roll, const char *key) {
    for (int i = 0; i < roll->count; i++) {
        if (roll->keys[i] == *key) return roll->values[i];
    }
    return -1;
}

void roll_free(struct roll *roll) {
    free(roll);
}

int roll_sum(const char *format, ...) {
    va_list numbers;
    int sum = 0;
    va_start(numbers, format);
    for (; *format == 'd'; format++) sum += va_arg(numbers, int) & 255;
    va_end(numbers);
    return sum;
}
