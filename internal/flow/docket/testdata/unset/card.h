#include <stddef.h>
#include <stdint.h>

typedef struct card card;
typedef int (*card_write_fn)(void *context, const void *data, size_t size);

card *card_parse(const uint8_t *data, size_t size);
int card_is_urgent(const card *card);
char *card_print(const card *card);
uint8_t *card_serialize(const card *card, size_t *size);
int card_write_header(const card *card, uint8_t *out, size_t out_size);
int card_write(const card *card, card_write_fn write, void *context);
void card_free(card *card);
