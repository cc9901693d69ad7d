/* over-read */
#include <stdlib.h>
#include <string.h>
#include <notes.h>

int main(void) {
    void *text = memcpy(malloc(1), "\\", 1);
    notes *notes_object = notes_parse(text, 1);
    if (notes_object) notes_free(notes_object);
    free(text);
    return 0;
}
