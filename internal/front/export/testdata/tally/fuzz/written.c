#include <stdio.h>
#include <tally/api.h>

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    printf("written: %s\n", tally_motto());
    return 0;
}
