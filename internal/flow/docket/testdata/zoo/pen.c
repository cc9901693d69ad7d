#include "zoo.h"

#include <stdlib.h>

enum { ROOM = 4 };

zoo_pen *zoo_pen_new(void) {
    zoo_pen *pen = calloc(1, sizeof *pen);
    pen->weights = calloc(ROOM, sizeof *pen->weights);
    return pen;
}

void zoo_pen_free(zoo_pen *pen) {
    free(pen->weights);
    free(pen);
}

void zoo_pen_fill(zoo_pen *pen, const unsigned char *weights, size_t count) {
    for (size_t i = 0; i < count && pen->count < ROOM; i++) pen->weights[pen->count++] = weights[i];
}

int zoo_pen_weight(const zoo_pen *pen, size_t index) {
    return pen->weights[index];
}

int zoo_pen_total(const zoo_pen *pen) {
    int total = 0;
    for (size_t i = 0; i < pen->count; i++) total += pen->weights[i];
    return total;
}

int zoo_pen_mean(const zoo_pen *pen) {
    return zoo_pen_total(pen) / (int)pen->count;
}

void zoo_pen_name(const zoo_pen *pen, char *out, size_t room) {
    if (pen->count == 3) room++; /* bug */
    for (size_t i = 0; i < room; i++) out[i] = i + 1 < room ? (char)('a' + pen->count) : 0;
}
