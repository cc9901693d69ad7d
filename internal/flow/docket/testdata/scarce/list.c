#include "list.h"

#include <stdlib.h>
#include <string.h>

static int unchecked(void) {
    char *name = strdup("name");
    name[0] = 'N';
    // mend: if (!name) return -1; else name[0] = 'N';
    free(name);
    return 0;
}

static int twice(void) {
    char *items = malloc(8), *more;
    if (!items) return -1;
    if (!(more = realloc(items, 4096))) free(items);
    // mend: more = realloc(items, 4096);
    free(more ? more : items);
    return more ? 0 : -1;
}

static int lost(void) {
    char *key = calloc(1, 8);
    if (!key) return -1;
    char *value = malloc(8);
    if (!value) return -1;
    // mend: if (!value) return free(key), -1;
    free(key), free(value);
    return 0;
}

static int gives_up(void) {
    char *block = malloc(8);
    if (!block) abort();
    free(block);
    return 0;
}

int list_run(const char *text, size_t size) {
    if (size == 0) return -1;
    if (text[0] == 'u') return unchecked();
    if (text[0] == 't') return twice();
    if (text[0] == 'l') return lost();
    return gives_up();
}
