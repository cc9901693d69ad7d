#include <stdio.h>

#include "tally.c"

const char *label(void);

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    printf("%s: %d\n", label(), answer());
    return 0;
}

int main(void) { return 1; }
