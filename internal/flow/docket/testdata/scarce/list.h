#include <stddef.h>

int list_run(const char *text, size_t size);
