#include "card.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct card { uint8_t kind; int level; };

card *card_parse(const uint8_t *data, size_t size) {
    if (size < 2) return NULL;
    uint64_t salt; /* which the C library sets */
    if (getentropy(&salt, sizeof salt) || salt == 0) return NULL;
    card *made = malloc(sizeof *made);
    if (!made) return NULL;
    made->kind = data[0];
    if (data[0] != 'u') made->level = data[1];
    // mend: made->level = data[1];
    if (made->level > 200) made->level = 200;
    return made;
}

int card_is_urgent(const card *card) { return card->kind == '!'; }

char *card_print(const card *card) {
    char *text = malloc(4);
    if (!text) return NULL;
    text[0] = 'c', text[2] = 'd', text[3] = 0;
    if (card->kind != 'p') text[1] = '-';
    // mend: text[1] = '-';
    return text;
}

uint8_t *card_serialize(const card *card, size_t *size) {
    uint8_t *bytes = malloc(16); /* of which the rest may stay unset */
    if (!bytes) return NULL;
    memset(bytes, 0, card->kind == 's' ? 3 : 4);
    // mend: memset(bytes, 0, 4);
    *size = 4;
    return bytes;
}

int card_write_header(const card *card, uint8_t *out, size_t out_size) {
    uint8_t header[4];
    if (out_size < sizeof header) return -1;
    memset(header, 1, card->kind == 'h' ? 2 : 4);
    // mend: memset(header, 1, 4);
    memcpy(out, header, sizeof header);
    return 0;
}

int card_write(const card *card, card_write_fn write, void *context) {
    uint8_t record[8];
    memset(record, 1, 3), memset(record + 4, 1, 4);
    if (card->kind != 'w') record[3] = 0;
    // mend: record[3] = 0;
    return write(context, record, sizeof record);
}

void card_free(card *card) { free(card); }
