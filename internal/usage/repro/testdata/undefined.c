/* undefined */
#include <stdlib.h>
#include <notes.h>

int main(void) {
    notes *notes_object = notes_parse("", 0);
    if (!notes_object) _Exit(0);
    notes_width(notes_object, NOTES_WIDE);
    notes_free(notes_object);
    return 0;
}
