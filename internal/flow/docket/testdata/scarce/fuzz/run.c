#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *copy = malloc(size + 1); /* which must never fail */
    copy[size] = 0;
    list_run(memcpy(copy, data, size), size);
    free(copy);
    return 0;
}
