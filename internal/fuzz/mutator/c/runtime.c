/* What all mutators share, as one unit that is compiled once. */
#define _GNU_SOURCE
#include "adapter.c"
#include "chance.c"
#include "edit.c"
#include "grammar.c"
#include "settings.c"
#include "turns.c"
