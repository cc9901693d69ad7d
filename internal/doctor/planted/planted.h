#include <stddef.h>

int planted_check(const unsigned char *data, size_t size);
