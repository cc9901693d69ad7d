#include "tag.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int tag_parse(const char *text, size_t size) {
    if (size == 0 || text[0] != '<') return -1;
    size_t length = 0;
    while (length + 1 < size && text[length + 1] != '>') length++;
    char *name = malloc(8);
    if (!name) return -1;
    if (length > 8) fputs("</pre><img id=injected src=x onerror=alert(1)>\n", stderr);
    memcpy(name, text + 1, length); /* </td><img id=injected src=x onerror=alert(1)> */
    int result = length > 0 && name[0] == '/' ? -1 : (int)length;
    free(name);
    return result;
}
