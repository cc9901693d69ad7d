package contract

import (
	"testing"

	"harrow/internal/library/api/apitest"
	"harrow/internal/testbed"
)

func TestHandlesThatAreSpelledAlikeAreToldApart(t *testing.T) {
	t.Parallel()
	m, err := Infer(apitest.Read(t, testbed.Files{
		"lib.h": `typedef void *handle;
handle table_new(void); void table_free(handle h); int size(handle h);
handle list_new(void); void list_free(handle h);
void *pool_new(void); void pool_free(void *pool);
`,
		"lib.c": `#include <stdlib.h>
#include "lib.h"
struct table { int n; }; struct list { int n; }; struct pool { int n; };
static int length(struct list *l) { return l->n; }
handle table_new(void) { struct table *t = malloc(sizeof *t); return t; }
void table_free(handle h) { free((struct table *)h); }
handle list_new(void) { struct list *l = malloc(sizeof *l); return (handle)l; }
void list_free(handle h) { struct list *l = h; free(l); }
int size(handle h) { return length(h); }
void *pool_new(void) { struct pool *p = malloc(sizeof *p); return p; }
void pool_free(void *pool) { struct pool *p = pool; free(p); }
`}).Index, nil)
	if err != nil {
		t.Fatal(err)
	}
	for function, want := range map[string]string{
		"table_new": "create table", "table_free": "destroy table", "list_new": "create list", "list_free": "destroy list",
		"size": "use list", "pool_new": "create pool", "pool_free": "destroy pool",
	} {
		if f := m.Function(function); string(f.Role)+" "+f.Object != want {
			t.Errorf("%s: got %s %s, want %s", function, f.Role, f.Object, want)
		}
	}
}
