#include "planted.h"

/* Reads one byte past the end of an input that starts with "!". */
int planted_check(const unsigned char *data, size_t size) {
    if (size > 0 && data[0] == '!') return data[size];
    return 0;
}
