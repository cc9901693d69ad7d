#include "planted.h"

/* Adds up the digits. A "!" takes away the next byte, even where the input has none. */
int planted_parse(const unsigned char *data, size_t size) {
    int sum = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '!') {
            sum -= data[++i];
        } else if (data[i] >= '0' && data[i] <= '9') {
            sum += data[i] - '0';
        }
    }
    return sum;
}
