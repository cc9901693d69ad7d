#include <stddef.h>
#include <stdint.h>

int shapes_read(const uint8_t *data, size_t size);
int shapes_area(const uint8_t *data, size_t size);
