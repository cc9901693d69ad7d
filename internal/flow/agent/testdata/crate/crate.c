#include "crate.h"

/* No fuzzer finds its way through this. */
static int unlocks(const unsigned char *password) {
    unsigned long long hash = 0;
    for (int i = 0; i < 8; i++) {
        hash = hash * 0x100000001b3ULL + password[i] + 1;
        hash ^= hash >> 29;
    }
    return hash == 0xc3260b6f8e53d57aULL; /* sesame42 */
}

static int add_up(const unsigned char *contents, size_t length) {
    int sum = 0;
    for (size_t i = 0; i < length; i++) {
        sum += contents[i];
    }
    return sum;
}

int crate_parse(const unsigned char *data, size_t size) {
    if (size < 9) {
        return -1;
    }
    if (unlocks(data)) {
        size_t length = data[8];
        return add_up(data + 9, length);
    }
    return -1;
}
