#include <stddef.h>

int seen(size_t size) { return 0; }
