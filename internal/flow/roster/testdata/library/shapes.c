#include "shapes.h"

int shapes_read(const uint8_t *data, size_t size) {
    int corners = 0;
    for (size_t i = 0; i < size && i < 32; i++) {
        if (data[i] % 8 == 3) corners += 3;
        else if (data[i] % 8 == 4) corners += 4;
        else if (data[i] % 8 == 5 && corners > 6) corners = 0;
    }
    return corners;
}

int shapes_area(const uint8_t *data, size_t size) { return size > 1 ? data[0] * data[1] : 0; }
