#include "pairs.h"

#include <stdlib.h>

static size_t key_length(const char *text, size_t size) {
    size_t i = 0;
    while (text[i] != '=') {
        i++;
    }
    return i < size ? i : size;
}

static size_t value_length(const char *text, size_t size) {
    size_t i = 0;
    while (i < size && text[i] != ';') {
        i++;
    }
    return i;
}

int pairs_count(const char *text, size_t size) {
    int count = 0;
    for (size_t at = 0; at < size; at++) {
        at += key_length(text + at, size - at);
        if (at == size) {
            return -1;
        }
        at += value_length(text + at, size - at);
        count++;
    }
    return count;
}
