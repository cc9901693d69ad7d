/* Tells MemorySanitizer of what the C library writes unseen. The linker's --wrap leads these functions here. */
#ifdef __cplusplus
extern "C" {
#endif
void __msan_unpoison(const volatile void *buffer, __SIZE_TYPE__ size);

#define HARROW_WRAP(type, name) \
    __attribute__((weak)) type __real_##name(void *, __SIZE_TYPE__); \
    type __wrap_##name(void *buffer, __SIZE_TYPE__ size) { return __msan_unpoison(buffer, size), __real_##name(buffer, size); }

HARROW_WRAP(void, arc4random_buf)
HARROW_WRAP(int, getentropy)
HARROW_WRAP(void, explicit_bzero)
#ifdef __cplusplus
}
#endif
