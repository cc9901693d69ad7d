namespace single {
int twice(int n);

#ifdef SINGLE_IMPLEMENTATION
int twice(int n) { return 2 * n; }
#endif
}
