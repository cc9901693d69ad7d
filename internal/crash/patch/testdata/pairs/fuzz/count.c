#include <stdint.h>

#include "pairs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pairs_count((const char *)data, size);
    return 0;
}
