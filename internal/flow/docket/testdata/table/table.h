#include <stddef.h>

namespace table {

struct error {};

/* Throws error if the text is no row. */
int parse_row(const char *data, size_t size);

}
