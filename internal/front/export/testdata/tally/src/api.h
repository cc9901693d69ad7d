const char *tally_motto(void);
