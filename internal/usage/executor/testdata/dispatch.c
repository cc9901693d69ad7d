/* Runs a harness on the file "inputs/N", or the printed Program with that number. PROGRAMS lists them. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "programs.h"

#define X(n) int program_##n(void);
PROGRAMS
#undef X

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
    if (argv[1][0] == 'i') {
        static uint8_t data[1 << 16];
        return LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, fopen(argv[1], "rb")));
    }
#define X(n) if (atoi(argv[1]) == n) return program_##n();
    PROGRAMS
    abort();
}
