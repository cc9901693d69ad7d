#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "zoo.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoo_run_framed(data, size);
    return 0;
}
