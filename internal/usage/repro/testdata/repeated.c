/* repeated */
#include <stdlib.h>
#include <notes.h>

int main(void) {
    notes *notes_object = notes_parse("", 0);
    if (!notes_object) _Exit(0);
    for (size_t i = 0; i < 5; i++) { notes_grow(notes_object); }
    notes_free(notes_object);
    return 0;
}
