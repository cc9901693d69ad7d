#include <stddef.h>

/* Returns the length of the first tag's name, or -1. */
int tag_parse(const char *text, size_t size);
