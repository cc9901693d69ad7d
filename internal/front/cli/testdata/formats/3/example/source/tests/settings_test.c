#include <string.h>

#include "settings.h"

int main(void) {
    const char *text = "# a comment\nport = 8080\ngreeting = \"hello,\\n\\\"world\\\"\"\n";
    settings *s = settings_parse(text, strlen(text));
    int ok = s && settings_count(s) == 2 && strcmp(settings_get(s, "greeting"), "hello,\n\"world\"") == 0;
    settings_free(s);
    return !ok;
}
