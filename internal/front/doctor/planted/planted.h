#include <stddef.h>

int planted_parse(const unsigned char *data, size_t size);
