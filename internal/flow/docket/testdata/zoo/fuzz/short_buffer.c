#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "zoo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoo_pen *pen = zoo_pen_new();
    char *name = malloc(8);
    zoo_pen_fill(pen, data, size);
    zoo_pen_name(pen, name, size == 3 ? 8 : 64);
    free(name);
    zoo_pen_free(pen);
    return 0;
}
