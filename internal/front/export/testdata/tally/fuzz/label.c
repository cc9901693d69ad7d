const char *label(void) { return "own"; }
