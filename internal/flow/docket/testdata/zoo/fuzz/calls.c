#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "zoo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* payload | 2 options | 4 slots of a call and its argument */
    if (size < 10) return 0;
    const uint8_t *choices = data + size - 10;
    zoo_pen *pen = zoo_pen_new();
    zoo_pen_fill(pen, data, size - 10);
    for (const uint8_t *slot = choices + 2; slot < choices + 10; slot += 2) {
        switch (slot[0] % 4) {
        case 1: zoo_pen_total(pen); break;
        case 2: zoo_pen_weight(pen, slot[1]); break;
        case 3: zoo_pen_mean(pen); break;
        }
    }
    zoo_pen_free(pen);
    return 0;
}
