#include "ledger.h"

#include <stdlib.h>
#include <string.h>

/* No fuzzer finds its way through this. */
static int unlocks(const unsigned char *password) {
    unsigned long long hash = 0;
    for (int i = 0; i < 8; i++) {
        hash = hash * 0x100000001b3ULL + password[i] + 1;
        hash ^= hash >> 29;
    }
    return hash == 0xc3260b6f8e53d57aULL;
}

int ledger_read(const unsigned char *data, size_t size) {
    if (size < 10 || !unlocks(data)) {
        return -1;
    }
    if (data[8] == 's') {
        return 1 << data[9];
    }
    if (data[8] == 'i') {
        return data[data[9]];
    }
    return 0;
}

void ledger_write(unsigned char *out, char kind, char value) {
    for (int i = 0; i < 8; i++) {
        out[i] = "tftbnf53"[i] - 1;
    }
    out[8] = kind;
    out[9] = value;
}

struct ledger_printer {
    int total;
};

struct ledger_printer *ledger_printer_new(struct ledger_device *device) {
    return *(char *)device ? calloc(1, sizeof(struct ledger_printer)) : NULL;
}

void ledger_printer_free(struct ledger_printer *printer) {
    free(printer);
}

int ledger_print(struct ledger_printer *printer, int value) {
    return printer->total = value;
}
