#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "zoo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *copy = malloc(size + 1);
    memcpy(copy, data, size);
    zoo_run_framed(copy, size);
    return 0;
}
