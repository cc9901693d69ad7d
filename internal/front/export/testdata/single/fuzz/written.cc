#include <stdio.h>
#include <single.hpp>

extern "C" int LLVMFuzzerTestOneInput(const unsigned char *, size_t) {
    printf("twice: %d\n", single::twice(21));
    return 0;
}
