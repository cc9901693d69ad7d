/* leak */
#include <stdlib.h>
#include <notes.h>

int main(void) {
    notes *notes_object = notes_parse("", 0);
    if (!notes_object) _Exit(0);
    notes_forget(notes_object);
    notes_free(notes_object);
    return 0;
}
