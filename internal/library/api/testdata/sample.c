#define LIMIT 4
typedef struct pair { int key; struct pair *next; } pair;
typedef enum { ONE, TWO = 5 } kind;
typedef int (*visitor)(pair *p, const char *name);
void *malloc(unsigned long);
static const visitor visitors[] = {0};
pair *find(pair *p, kind k, ...) {
    for (int i = 0; p && i < LIMIT; i++, p = p->next)
        if (p->key == TWO || visitors[i](p, "name")) return p;
    switch (k) {
    case ONE: return k & 1 ? malloc(sizeof *p) : find(&*p, TWO);
    default: return 0;
    }
}
