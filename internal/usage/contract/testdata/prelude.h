/* The little of the C library that the cases need; its real headers would triple their time. */
void *malloc(size_t), *calloc(size_t, size_t), free(void *), *memset(void *, int, size_t), *memcpy(void *, const void *, size_t);
size_t strlen(const char *);
int system(const char *), read(int, void *, size_t);
void __assert_fail(const char *, const char *, unsigned, const char *);
#define assert(condition) ((condition) ? (void)0 : __assert_fail("", "", 0, ""))
