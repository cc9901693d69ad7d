/* Records behind a password, with planted bugs. */
#include <stddef.h>

/* Returns a record's value, or -1 if it is malformed or locked. */
int ledger_read(const unsigned char *data, size_t size);

/* Writes a record of 10 bytes. */
void ledger_write(unsigned char *out, char kind, char value);

struct ledger_printer;
struct ledger_device;

/* Only the library's own programs have a device. */
struct ledger_printer *ledger_printer_new(struct ledger_device *device);
void ledger_printer_free(struct ledger_printer *printer);
int ledger_print(struct ledger_printer *printer, int value);
