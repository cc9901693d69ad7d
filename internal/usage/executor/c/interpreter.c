/* Runs Programs that arrive on standard input, each in a process of its own, and answers on standard
 * output. It knows control flow, variables and pools. All that has a type is done by the thunks.
 * encode.go writes the requests, and outcome.go reads the replies. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/lsan_interface.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

int harrow_apply(int thunk, const uint64_t *in, uint64_t *out);
void harrow_finish(void);

enum { WORD, BYTES, LITERAL, GET, SET, ASSIGN, COPY_SPAN, THUNK, WORKED, NOT, EQUAL, LESS, SUM, UNION, AND, OR, IF,
       COUNT, PICK, TAKE, ADD, FORGET, SEQUENCE, LOOP, BREAK, BLOCK, LEAVE, EXIT, TRY, CATCH };
enum { UNFINISHED, SUCCEEDED, FAILED, THREW };
enum { LEAK_STATUS = 76, HEAP_STATUS = 78, POOL_SIZE = 48, MAX_OPERANDS = 64, MAX_LOG = 1 << 20, TRACE_WORDS = 4 << 20 };

typedef struct { uint64_t op, size, a, b; } Node; /* its children follow it, and count towards its size */
typedef struct { uint64_t word; int64_t origin; } Value; /* origin is the event that gave it */
typedef struct { const char *data, *end; size_t size; } Span;
typedef struct { Value all[POOL_SIZE]; char lasts[POOL_SIZE]; size_t size; } Pool;
typedef struct { uint64_t node, end, result, operands, bytes, rest[]; } Event;

static struct { uint64_t nodes, data, cells, traces, milliseconds, heap; } request;
static struct Reply { uint64_t status, finished, microseconds, entry_start, entry_end, log, overflowed, trace; } *reply;
static Node *nodes;
static char *data;
static uint64_t *trace;

/* These lie in mapped memory, where LeakSanitizer takes nothing for a reference. */
uint64_t *harrow_cells;
static int64_t *origins;
static Pool *pools;
static Span *spans, *spans_end;

static enum { GOING, BREAKING, LEAVING, THROWING } flow;
static int worked;
static int64_t events, live_bytes;

static void *map(size_t size, int sharing) {
  void *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) perror("harrow: mmap"), _exit(1);
  return memory;
}

static Span *new_span(const char *start, size_t size) {
  enum { AT_ONCE = 4096 };
  if (spans == spans_end) spans = map(AT_ONCE * sizeof *spans, MAP_PRIVATE), spans_end = spans + AT_ONCE;
  *spans = (Span){start, start + size, size};
  return spans++;
}

/* The event is in shared memory before anything can crash. */
static Event *begin(const Node *node, const Value *operands, size_t count, const Span *bytes) {
  static Event unrecorded;
  size_t size = bytes ? bytes->size : 0, words = sizeof(Event) / 8 + count + (size + 7) / 8;
  events++;
  if (!request.traces || (reply->overflowed |= reply->trace + words > TRACE_WORDS)) return &unrecorded;
  Event *event = (Event *)(trace + reply->trace);
  *event = (Event){node - nodes, UNFINISHED, 0, count, size};
  for (size_t i = 0; i < count; i++) event->rest[i] = operands[i].origin;
  if (size) memcpy(event->rest + count, bytes->data, size);
  reply->trace += words;
  return event;
}

static Value give(const Node *node, const Value *operands, size_t count, uint64_t word) {
  Event *event = begin(node, operands, count, NULL);
  event->end = SUCCEEDED;
  return (Value){request.traces ? event->result = word : word, events - 1};
}

/* The library is only entered from this section, so a stack that gets here has no more to say about a fault. */
extern const char __start_harrow_entry[], __stop_harrow_entry[];
__attribute__((noinline, disable_tail_calls, section("harrow_entry"))) static int enter(int thunk, const uint64_t *in, uint64_t *out) {
  if (thunk < 0) harrow_finish();
  return thunk < 0 || harrow_apply(thunk, in, out);
}

static Value apply(const Node *node, const Value *operands, size_t count) {
  uint64_t in[MAX_OPERANDS], out[2] = {0, 0};
  for (size_t i = 0; i < count; i++) in[i] = operands[i].word;
  enum { COPIES = 1, CALLS = 2 };
  Event *event = begin(node, operands, count, node->b == COPIES ? (Span *)in[0] : NULL);
  if (!enter(node->a, in, out)) flow = THROWING;
  worked = node->b != CALLS || out[1];
  event->end = flow == THROWING ? THREW : worked ? SUCCEEDED : FAILED;
  if (request.traces) event->result = out[0];
  return (Value){out[0], events - 1};
}

static Value set(size_t cell, Value value) {
  harrow_cells[cell] = value.word, origins[cell] = value.origin;
  return value;
}

static void add(Pool *pool, Value object, int lasts) {
  for (size_t i = 0; i < pool->size; i++)
    if (pool->all[i].word == object.word) return;
  if (!object.word) return;
  if (pool->size == POOL_SIZE) pool->size--;
  pool->all[pool->size] = object, pool->lasts[pool->size++] = lasts;
}

static void forget(Pool *pool) {
  size_t kept = 0;
  for (size_t i = 0; i < pool->size; i++)
    if (pool->lasts[i]) pool->all[kept] = pool->all[i], pool->lasts[kept++] = 1;
  pool->size = kept;
}

static const Value nothing = {0, -1};

/* Evaluates a node whose operands all have their values. */
static Value operate(const Node *node, const Value *v, size_t count) {
  uint64_t flags = 0;
  switch (node->op) {
    case WORD: return give(node, v, 0, node->a);
    case BYTES: return give(node, v, 0, (uint64_t)new_span(data + node->a, node->b));
    case LITERAL: return give(node, v, 0, (uint64_t)(data + node->a));
    case GET: return (Value){harrow_cells[node->a], origins[node->a]};
    case ASSIGN: give(node, v, 1, 0); /* falls through */
    case SET: return set(node->a, v[0]);
    case COPY_SPAN: { /* before it is changed, as another variable may share it */
      const Span *shared = (Span *)harrow_cells[node->a];
      return set(node->a, (Value){(uint64_t)new_span(shared->data, shared->size), -1});
    }
    case THUNK: return apply(node, v, count);
    case WORKED: return (Value){worked, -1};
    case NOT: return give(node, v, 0, !v[0].word);
    case EQUAL: return give(node, v, 0, v[0].word == v[1].word);
    case LESS: return give(node, v, 0, (int64_t)v[0].word < (int64_t)v[1].word);
    case SUM: return give(node, v, 0, v[0].word + v[1].word);
    case UNION:
      for (size_t i = 0; i < count; i++) flags |= v[i].word;
      return give(node, v, count, flags);
    case COUNT: return give(node, v, 0, pools[node->a].size);
    case PICK: return pools[node->a].all[v[0].word % pools[node->a].size];
    case TAKE: return pools[node->a].all[--pools[node->a].size];
    case ADD: add(&pools[node->a], v[0], node->b); break;
    case FORGET: forget(&pools[node->a]); break;
    case BREAK: flow = BREAKING; break;
    case LEAVE: flow = LEAVING; break;
    case EXIT: reply->finished = 1, _exit(0);
  }
  return nothing;
}

static Value evaluate(const Node *node);

static void run_steps(const Node *step, const Node *end) {
  for (; step < end && flow == GOING; step += step->size) {
    if (step->op != CATCH) {
      evaluate(step);
      continue;
    }
    jmp_buf *jump = (jmp_buf *)evaluate(step + 1).word;
    if (setjmp(*jump)) {
      flow = LEAVING;
      return;
    }
  }
}

static Value evaluate(const Node *node) {
  const Node *first = node + 1, *end = node + node->size, *second = first < end ? first + first->size : end;
  Value operands[MAX_OPERANDS], value = nothing;
  size_t count = 0;
  switch (node->op) {
    case AND:
    case OR:
      for (const Node *child = first; child < end; child += child->size)
        if (value = evaluate(child), flow != GOING || !value.word == (node->op == AND)) break;
      return (Value){value.word != 0, -1};
    case IF:
      value = evaluate(first);
      return flow != GOING ? nothing : evaluate(value.word ? second : second + second->size);
    case SEQUENCE:
    case BLOCK:
      run_steps(first, end);
      if (node->op == BLOCK && flow == LEAVING) flow = GOING;
      return nothing;
    case LOOP:
      for (uint64_t i = 0, rounds = evaluate(first).word; i < rounds && flow == GOING; i++) set(node->a, (Value){i, -1}), evaluate(second);
      if (flow == BREAKING) flow = GOING;
      return nothing;
    case TRY:
      if (evaluate(first), flow == THROWING) flow = GOING, evaluate(second);
      return nothing;
    default:
      for (const Node *child = first; child < end && flow == GOING; child += child->size) operands[count++] = evaluate(child);
      return flow != GOING ? nothing : operate(node, operands, count);
  }
}

static void on_malloc(const volatile void *block, size_t size) {
  if (__atomic_add_fetch(&live_bytes, size, __ATOMIC_RELAXED) > (int64_t)request.heap) _exit(HEAP_STATUS);
}

static void on_free(const volatile void *block) {
  if (__sanitizer_get_ownership(block)) __atomic_sub_fetch(&live_bytes, __sanitizer_get_allocated_size(block), __ATOMIC_RELAXED);
}

/* What finished calls left on the stack would hide a leak. */
__attribute__((noinline)) static void wipe_stack(void) {
  char below[1 << 17];
  explicit_bzero(below, sizeof below);
}

static void run_program(int log) {
  int null = open("/dev/null", O_RDWR);
  dup2(null, STDIN_FILENO), dup2(null, STDOUT_FILENO), dup2(log, STDERR_FILENO);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {request.milliseconds / 1000, request.milliseconds % 1000 * 1000}}, NULL);
  alarm(10 + request.milliseconds / 100); /* for a wait that uses no CPU */
  harrow_cells = map(request.cells * sizeof *harrow_cells, MAP_PRIVATE);
  origins = memset(map(request.cells * sizeof *origins, MAP_PRIVATE), -1, request.cells * sizeof *origins);
  pools = map(request.cells * sizeof *pools, MAP_PRIVATE);
  __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
  evaluate(nodes);
  if (flow != THROWING) enter(-1, NULL, NULL);
  reply->finished = 1;
  if (flow == THROWING || live_bytes == 0) _exit(0);
  wipe_stack();
  _exit(__lsan_do_recoverable_leak_check() ? LEAK_STATUS : 0);
}

static void move_all(int writes, void *bytes, size_t size) {
  for (char *at = bytes, *end = at + size; at < end;) {
    ssize_t moved = writes ? write(STDOUT_FILENO, at, end - at) : read(STDIN_FILENO, at, end - at);
    if (moved <= 0) _exit(writes || moved < 0);
    at += moved;
  }
}

int main(void) {
  char *report = map(MAX_LOG, MAP_SHARED);
  reply = map(sizeof *reply, MAP_SHARED), trace = map(TRACE_WORDS * sizeof *trace, MAP_SHARED);
  for (;;) {
    move_all(0, &request, sizeof request);
    size_t size = request.nodes * sizeof(Node) + request.data;
    nodes = map(size, MAP_PRIVATE), data = (char *)(nodes + request.nodes);
    move_all(0, nodes, size);
    *reply = (struct Reply){.entry_start = (uint64_t)__start_harrow_entry, .entry_end = (uint64_t)__stop_harrow_entry};
    int log = memfd_create("log", 0), status;
    pid_t child = fork();
    if (child == 0) run_program(log);
    struct rusage used;
    if (child < 0 || wait4(child, &status, 0, &used) < 0) return perror("harrow: fork"), 1;
    reply->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    reply->microseconds = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec + used.ru_stime.tv_usec;
    off_t end = lseek(log, 0, SEEK_END);
    ssize_t length = pread(log, report, MAX_LOG, end > MAX_LOG ? end - MAX_LOG : 0);
    reply->log = length < 0 ? 0 : length;
    move_all(1, reply, sizeof *reply), move_all(1, report, reply->log), move_all(1, trace, reply->trace * sizeof *trace);
    close(log), munmap(nodes, size + 1);
  }
}
