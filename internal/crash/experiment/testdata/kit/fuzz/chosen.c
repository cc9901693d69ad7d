/* Stands for a generated harness: a payload, then a call's number and its argument. */
#include "kit.h"

#include <stdlib.h>
#include <string.h>

static __attribute__((noinline)) void run(const unsigned char *data, size_t size, const unsigned char *slot) {
    kit_list *list = kit_list_parse(data, size);
    void (*volatile release)(kit_list *) = kit_list_free;
    void *block = malloc(4), *empty = calloc(1, 1);
    switch (slot[0]) {
    case 1: kit_list_at(list, slot[1]); break;
    case 2: kit_list_checked(list, slot[1]); break;
    case 3: kit_list_reserve(list, slot[1]); break;
    case 4: kit_list_lookup(list); break;
    case 5: kit_list_caption(list); break;
    case 6:
        for (int i = 0; i < 3; i++) kit_list_twin(list); /* a stale pointer may hide one */
        break;
    case 7: kit_list_title(list); break;
    case 8: kit_checksum(data, size + 2); break;
    case 9: kit_scale(7, slot[1] * 1e9); break;
    case 10: kit_paint(block, slot[1], slot[1]); break;
    case 11: kit_label(memset(block, 'x', 4), 4); break;
    case 12: kit_last(empty); break;
    case 13: kit_list_stray(list); break;
    case 14: kit_share(7, slot[1]); break;
    case 15: kit_tile(memcpy(block = realloc(block, size), data, size), size, slot[1], 1); break;
    case 16: kit_column(&(kit_span){memset(block, 0, 4), 4}, empty); break;
    }
    release(list);
    free(block);
    free(empty);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    if (size >= 2) run(data, size - 2, data + size - 2);
    return 0;
}
