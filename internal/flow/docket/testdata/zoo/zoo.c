/* One bug for each command. Every line that follows "mend:" replaces the line before it. */
#include "zoo.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void *volatile kept;

static void *zoo_alloc(size_t size) {
    void *block = calloc(1, size);
    kept = block;
    kept = NULL;
    return block;
}

static int quoted(const unsigned char *text, size_t size) {
    size_t i = 0;
    while (text[i] != '"') i++;
    // mend: while (i < size && text[i] != '"') i++;
    return (int)(i + size);
}

static int label(const unsigned char *text, size_t size) {
    char name[8] = {0};
    char *volatile into = name;
    memcpy(into, text, size);
    // mend: memcpy(into, text, size < 8 ? size : 8);
    return name[0];
}

static int forget(const unsigned char *text, size_t size) {
    volatile int *count = zoo_alloc(sizeof *count);
    if (size && text[0] == '!') free((void *)count);
    // mend: (void)text;
    *count = (int)size;
    free((void *)count);
    return 0;
}

static int twice(const unsigned char *text, size_t size) {
    void *volatile block = zoo_alloc(4);
    if (size && text[0] == '!') free(block);
    // mend: (void)text;
    free(block);
    return 0;
}

static int after_colon(const unsigned char *text, size_t size) {
    const unsigned char *colon = memchr(text, ':', size);
    return *colon;
    // mend: return colon ? *colon : 0;
}

static int number(const unsigned char *text, size_t size) {
    int value = 0;
    // mend: unsigned value = 0;
    for (size_t i = 0; i < size && text[i] >= '0' && text[i] <= '9'; i++) value = value * 10 + (text[i] - '0');
    if (size > 12 && text[12] == '!') abort();
    // mend: (void)text;
    return (int)value;
}

static int share(const unsigned char *text, size_t size) {
    return size ? 100 / (text[0] - '0') : 0;
    // mend: return size && text[0] != '0' ? 100 / (text[0] - '0') : 0;
}

static int note(const unsigned char *text, size_t size) {
    char *copy = zoo_alloc(24);
    if (size && text[0] == '!') return -1;
    // mend: (void)text;
    free(copy);
    return 0;
}

static int memo(const unsigned char *text, size_t size) {
    char *copy = zoo_alloc(40);
    if (size && text[0] == '!') return -1;
    // mend: (void)text;
    free(copy);
    return 0;
}

static int version(const unsigned char *text, size_t size) {
    assert(size == 0 || text[0] != '9');
    // mend: (void)text;
    return 1;
}

static int group(const unsigned char *text, size_t size, int depth);

static int item(const unsigned char *text, size_t size, int depth) {
    return size && text[0] == '(' ? group(text, size, depth + 1) + 1 : 0;
}

static int group(const unsigned char *text, size_t size, int depth) {
    return item(text, size, depth) + 1;
    // mend: return depth < 50 ? item(text, size, depth) + 1 : 0;
}

static int reserve(const unsigned char *text, size_t size) {
    size_t wanted = size ? (size_t)text[0] << 32 : 0;
    // mend: size_t wanted = size ? text[0] : 0;
    free(zoo_alloc(wanted + 1));
    return 0;
}

static int skip(const unsigned char *text, size_t size) {
    volatile size_t i = 0;
    while (i < size) i += text[i] != '~';
    // mend: while (i < size) i++;
    return 0;
}

int zoo_run(const unsigned char *script, size_t size) {
    if (size == 0) return 0;
    const unsigned char *text = script + 1;
    size--;
    switch (script[0]) {
    case 'q': return quoted(text, size);
    case 'l': return label(text, size);
    case 'f': return forget(text, size);
    case 't': return twice(text, size);
    case 'c': return after_colon(text, size);
    case 'n': return number(text, size);
    case 'd': return share(text, size);
    case 'o': return note(text, size);
    case 'm': return memo(text, size);
    case 'v': return version(text, size);
    case 'g': return group(text, size, 0);
    case 'r': return reserve(text, size);
    case 's': return skip(text, size);
    }
    return 0;
}

int zoo_run_framed(const unsigned char *frame, size_t size) {
    return size > 1 && frame[1] == 'q' ? quoted(frame + 2, size - 2) : 0;
}
