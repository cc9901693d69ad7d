#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "zoo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoo_pen *pen = zoo_pen_new();
    zoo_pen_fill(pen, data, size);
    return 0;
}
