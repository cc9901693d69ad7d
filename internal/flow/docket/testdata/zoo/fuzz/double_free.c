#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "zoo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoo_pen *pen = zoo_pen_new();
    zoo_pen_fill(pen, data, size);
    if (size > 2 && data[0] == 'x') zoo_pen_free(pen);
    zoo_pen_free(pen);
    return 0;
}
