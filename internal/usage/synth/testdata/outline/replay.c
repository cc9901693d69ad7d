/* Runs the inputs on standard input, each of which follows its length. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(void) {
    for (uint32_t size; fread(&size, sizeof size, 1, stdin) == 1;) {
        uint8_t *data = malloc(size);
        LLVMFuzzerTestOneInput(data, fread(data, 1, size, stdin));
        free(data);
    }
    return 0;
}
