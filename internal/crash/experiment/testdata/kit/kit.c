#include "kit.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int kit_quoted(const unsigned char *data, size_t size) {
    if (size == 0 || data[0] != '"') return -1;
    size_t i = 1;
    while (data[i] != '"') i++; /* bug */
    return (int)i;
}

int kit_sum(const unsigned char *data, size_t size) {
    int total = 0;
    for (size_t i = 0; i < size; i++) total += data[i];
    return total;
}

int kit_checksum(const unsigned char *data, size_t size) {
    int total = 0;
    for (size_t i = 0; i <= size; i++) total ^= data[i]; /* bug, on every input */
    return total;
}

int kit_escapes(const char *text) {
    int count = (int)strlen(text);
    for (; *text; text++)
        if (*text == '\\') text++, count--; /* bug: it may skip the terminator */
    return count;
}

int kit_integer(const char *text, int base) {
    if (base == 16 && text[0] == '0' && text[1] == 'x') return text[3]; /* bug: it takes a digit for granted */
    return text[0];
}

int kit_value(const kit_numeral *numeral) { return kit_integer(numeral->text, (int)numeral->base); }

int kit_nest(const unsigned char *data) {
    volatile int first = data[0];
    return first == '(' ? kit_nest(data) + first : 0; /* bug */
}

int kit_number(const unsigned char *data, size_t size) {
    int value = 0;
    for (size_t i = 0; i < size && data[i] >= '0' && data[i] <= '9'; i++) value = value * 10 + (data[i] - '0'); /* bug */
    return value;
}

int kit_spin(const unsigned char *data, size_t size) {
    volatile size_t i = 0;
    while (i < size) i += data[i] != '~'; /* bug */
    return 0;
}

int kit_remember(const unsigned char *data, size_t size) {
    static unsigned char *volatile seen;
    static size_t count;
    if (!seen) seen = malloc(50);
    if (size) seen[count++] = data[0]; /* bug, after 50 inputs */
    return 0;
}

void kit_digest(unsigned char *digest) { memset(digest, 1, 32); }

void kit_frames(short *frames, size_t count, const unsigned char *data) {
    size_t total = data[0] == '2' ? 2 * count : count + (data[0] == '!'); /* the second is a bug */
    for (size_t i = 0; i < total; i++) frames[i] = data[0];
}

int kit_sum_span(const kit_span *span) { return kit_sum(span->text, span->length); }

int kit_sum_page(const kit_page *page) { return kit_sum_span(page->span); }

int kit_pull(kit_source_fn source) {
    size_t size;
    const unsigned char *data = source(&size);
    return kit_sum(data, size + (data[0] == '!')); /* bug */
}

void kit_words(const char *line, size_t size, kit_word_fn on_word, void *user) {
    if (size) on_word(user, line, size + (line[0] == '!')); /* bug */
}

char *kit_unquote(const char *line, size_t size, size_t *length) {
    *length = size + 4 * (size && line[0] == '!'); /* bug */
    return memcpy(malloc(size + 1), line, size);
}

void kit_copy_in(char *text) {
    if (text[0] == '!') free(text); /* bug, unless it is meant to take these over */
}

void kit_free(void *memory) { free(memory); }

void kit_check(jmp_buf *on_error, const unsigned char *data, size_t size) {
    if (size && data[0] == '?') abort(); /* bug */
    if (!size || data[0] != '!') return;
    if (on_error) longjmp(*on_error, 1);
    abort();
}

void kit_digits(const unsigned char *data, size_t size) {
    if (size && data[0] > '9') abort();
}

struct node { int key; struct node *next; };
struct kit_list { struct node *first, *last_found; int *slots, *sorted; char *caption; void *spare; };

kit_list *kit_list_parse(const unsigned char *data, size_t size) {
    kit_list *list = calloc(1, sizeof *list);
    list->slots = calloc(4, sizeof(int));
    for (size_t i = 0; i < size; i++) {
        struct node *volatile node = malloc(sizeof *node);
        node->key = data[i] & 3;
        node->next = list->first;
        if (data[i] != '!') list->first = node; /* bug: or else it is lost */
    }
    return list;
}

int kit_list_find(kit_list *list, int key) {
    if (list->last_found && list->last_found->key == key) return 1;
    for (struct node *node = list->first; node; node = node->next)
        if (node->key == key) return (list->last_found = node) != NULL;
    return 0;
}

void kit_list_delete(kit_list *list, int key) {
    struct node *node = list->first;
    if (!node || node->key != key) return;
    list->first = node->next;
    free(node); /* bug: last_found may point here */
}

void *kit_list_top(const kit_list *list) { return list->first; }

void kit_list_drop(kit_list *list, void *top) { list->first = ((struct node *)top)->next; }

void *kit_list_next(kit_list *list) {
    void *top = list->first;
    kit_list_drop(list, top);
    return top;
}

int kit_list_at(const kit_list *list, int index) { return list->slots[index]; }

int kit_list_checked(const kit_list *list, int index) { return index < 0 || index > 4 ? -1 : list->slots[index]; /* bug */ }

void kit_list_reserve(kit_list *list, size_t count) { list->spare = realloc(list->spare, count * 100000000 + 1); }

void kit_list_index(kit_list *list) { list->sorted = list->slots; }

int kit_list_lookup(const kit_list *list) { return list->sorted[0]; }

int kit_list_caption(const kit_list *list) { return list->caption[0]; }

int kit_list_title(const kit_list *list) { return list->caption[1]; }

int kit_list_first(const kit_list *list) {
    assert(list->first);
    return list->first->key;
}

static kit_list *(*volatile make)(const unsigned char *, size_t) = kit_list_parse;

kit_list *kit_list_twin(const kit_list *list) { return make((const unsigned char *)list->slots, 1); }

void kit_list_free(kit_list *list) {
    for (struct node *node = list->first, *next; node; node = next) {
        next = node->next;
        free(node);
    }
    free(list->slots);
    free(list->spare);
    free(list);
}

static kit_list *watched;

void kit_list_watch(kit_list *list) { watched = list; }

void kit_signal(const unsigned char *data, size_t size) {
    if (size && data[0] == '?') kit_list_free(watched); /* bug: it is the caller's */
    watched = NULL;
}

int kit_stack_init(kit_stack *stack) {
    stack->used = 0;
    stack->items = malloc(stack->room = 4);
    return 1;
}

void kit_stack_push(kit_stack *stack, const unsigned char *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (data[i] != '+') continue;
        if (stack->used == stack->room) stack->items = realloc(stack->items, stack->room *= 2);
        stack->items[stack->used++] = data[i];
    }
}

void kit_stack_destroy(kit_stack *stack) { free(stack->items); }

int kit_scale(int value, double factor) { return (int)(value * factor); }

void kit_paint(unsigned char *canvas, int across, int down) { memset(canvas, 0, (size_t)(across + down)); }

int kit_share(int whole, int parts) { return whole / parts; }

int kit_tile(const unsigned char *pixels, size_t stride, int across, int down) {
    return across && down && stride <= (size_t)across ? pixels[across - 1] : 0;
}

int kit_column(const kit_span *line, const unsigned char *where) {
    int column = 0;
    for (const unsigned char *at = line->text; at != where; at++) column += *at != 0;
    return column;
}

int kit_label(const char *prefix, size_t count) {
    int length = 0;
    while (prefix[length]) length++;
    return length + (count > 3);
}

int kit_last(const char *name) { return name[strlen(name) - 1]; /* bug: it may be empty */ }

int kit_first_byte(const unsigned char *data, size_t size) {
    assert(size > 0);
    return data[0];
}

int kit_list_stray(const kit_list *list) { return list->slots[4]; }

void kit_job_init(kit_job *job) { job->state = 1; }

void kit_job_run(kit_job *job, const unsigned char *data, size_t size) {
    if (size && data[0] != '{') ++*job->complaints;
}

void *kit_pair_new(void) {
    void **volatile pair = malloc(sizeof *pair);
    *pair = malloc(24);
    return pair;
}

kit_pen kit_pen_new(void) { return calloc(1, sizeof(int)); }

int kit_ink_level(kit_ink ink) { return ((int *)ink)[2]; }
