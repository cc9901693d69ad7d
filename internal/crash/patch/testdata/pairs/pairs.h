#include <stddef.h>

/* Counts the pairs in text such as "a=1;b=2". Returns -1 if it is malformed. */
int pairs_count(const char *text, size_t size);
