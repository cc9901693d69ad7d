/* A harness whose first input byte picks a way to misbehave. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *volatile kept;
static int visits;
static char block[1 << 20];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    volatile int n = INT_MAX;
    switch (size ? data[0] : 0) {
    case '<': return data[-1];
    case '>': return data[size];
    case 'u': n += 1; return size > 1 ? data[size] : 0;
    case 'l': kept = malloc(99), kept = NULL; break;
    case 'h': for (;;) n = 0;
    case 'x': exit(0);
    case '_': _exit(0);
    case 'q': quick_exit(0);
    case 'r': return -1;
    case '+': if (++visits == 3) return data[size]; break;
    case 'a': n = *(const int *)(data + 1); break;
    case '~': if (size > 3 || data[size - 1] > 127) abort(); break;
    case 'm': for (;;) kept = malloc(300 << 20);
    case 'o': for (int i = 0; i < 20; i++) fwrite(block, 1, sizeof block, stdout), fwrite(block, 1, sizeof block, stderr); break;
    case 'f': for (int i = 0; i < 100 && fork() > 0; i++) continue; for (;;) pause();
    case 'd': fclose(fopen("big", "w")), n = truncate("big", 2L << 30); for (;;) pause();
    }
    return 0;
}
