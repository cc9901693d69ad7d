#include <stddef.h>
int pit_run(const unsigned char *script, size_t size);
