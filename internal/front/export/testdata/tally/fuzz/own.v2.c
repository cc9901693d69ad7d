#include <stdio.h>

#include "tally.c"

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    printf("own: %d\n", answer());
    return 0;
}
