/* A container whose first eight bytes are a password. It has one planted bug. */
#include <stddef.h>

/* Returns the sum of the crate's contents, or -1 if it is malformed or locked. */
int crate_parse(const unsigned char *data, size_t size);
