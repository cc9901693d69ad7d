#include <setjmp.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

int kit_quoted(const unsigned char *data, size_t size);
int kit_sum(const unsigned char *data, size_t size);
int kit_checksum(const unsigned char *data, size_t size);
int kit_escapes(const char *text);
int kit_integer(const char *text, int base);
int kit_nest(const unsigned char *data);
int kit_number(const unsigned char *data, size_t size);
int kit_spin(const unsigned char *data, size_t size);
int kit_remember(const unsigned char *data, size_t size);
void kit_digest(unsigned char *digest);
void kit_frames(short *frames, size_t count, const unsigned char *data);

typedef struct { const unsigned char *text; size_t length; } kit_span;
int kit_sum_span(const kit_span *span);
typedef struct { const char *text; size_t base; } kit_numeral;
int kit_value(const kit_numeral *numeral);
typedef struct { const kit_span *span; } kit_page;
int kit_sum_page(const kit_page *page);

typedef const unsigned char *(*kit_source_fn)(size_t *size);
int kit_pull(kit_source_fn source);

typedef void (*kit_word_fn)(void *user, const char *bytes, size_t length);
void kit_words(const char *line, size_t size, kit_word_fn on_word, void *user);
char *kit_unquote(const char *line, size_t size, size_t *length);
void kit_digits(const unsigned char *data, size_t size);
void kit_copy_in(char *text);
void kit_free(void *memory);
void kit_check(jmp_buf *on_error, const unsigned char *data, size_t size);

typedef struct kit_list kit_list;
kit_list *kit_list_parse(const unsigned char *data, size_t size);
int kit_list_find(kit_list *list, int key);
void kit_list_delete(kit_list *list, int key);
void *kit_list_top(const kit_list *list);
void kit_list_drop(kit_list *list, void *top);
void *kit_list_next(kit_list *list);
int kit_list_at(const kit_list *list, int index);
int kit_list_checked(const kit_list *list, int index);
void kit_list_reserve(kit_list *list, size_t count);
void kit_list_index(kit_list *list);
int kit_list_lookup(const kit_list *list);
int kit_list_caption(const kit_list *list);
int kit_list_title(const kit_list *list);
int kit_list_first(const kit_list *list);
kit_list *kit_list_twin(const kit_list *list);
void kit_list_watch(kit_list *list);
void kit_signal(const unsigned char *data, size_t size);
void kit_list_free(kit_list *list);

typedef struct { unsigned char *items; size_t used, room; } kit_stack;
int kit_stack_init(kit_stack *stack);
void kit_stack_push(kit_stack *stack, const unsigned char *data, size_t size);
void kit_stack_destroy(kit_stack *stack);

int kit_scale(int value, double factor);
void kit_paint(unsigned char *canvas, int across, int down);
int kit_share(int whole, int parts);
int kit_tile(const unsigned char *pixels, size_t stride, int across, int down);
int kit_column(const kit_span *line, const unsigned char *where);
int kit_label(const char *prefix, size_t count);
int kit_last(const char *name);
int kit_first_byte(const unsigned char *data, size_t size);
int kit_list_stray(const kit_list *list);

typedef struct { int *complaints; int state; } kit_job;
void kit_job_init(kit_job *job);
void kit_job_run(kit_job *job, const unsigned char *data, size_t size);

void *kit_pair_new(void);

typedef void *kit_pen;
typedef void *kit_ink;
kit_pen kit_pen_new(void);
int kit_ink_level(kit_ink ink);

#ifdef __cplusplus
}
#endif
