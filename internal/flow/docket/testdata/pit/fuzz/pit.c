#include "pit.h"

int seen(size_t size);
size_t LLVMFuzzerMutate(unsigned char *data, size_t size, size_t most);

size_t LLVMFuzzerCustomMutator(unsigned char *data, size_t size, size_t most, unsigned seed) { return LLVMFuzzerMutate(data, size, most); }

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    pit_run(data, size);
    return seen(size);
}

int main(void) { return 0; }
