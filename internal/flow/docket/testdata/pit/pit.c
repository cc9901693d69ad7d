/* Bugs that look alike and are not, and faults that do not and are one bug. */
#include "pit.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *volatile kept;
static volatile size_t at;

static void fill(void *to, const void *from, size_t n) { memcpy(to, from, n); }
static void quit(void) { abort(); }
static char *make(void) { return kept = calloc(1, 8); }

static int name(const unsigned char *d, size_t n) { char *b = malloc(2); fill(b, d, n); int r = b[0]; free(b); return r; }
static int title(const unsigned char *d, size_t n) { char *b = malloc(3); fill(b, d, n); int r = b[0]; free(b); return r; }
static int width(int c) { if (c == '!') quit(); return c; }
static int mode(int c) { if (c == '!') quit(); return c; }
static int word(int c) { char *b = make(); kept = NULL; if (c != '!') free(b); return c; }
static int number(int c) { char *b = make(); kept = NULL; if (c != '!') free(b); return c; }

static int red(const int *palette, int i) { return palette[i] & 255; }
static int green(const int *palette, int i) { return palette[i] >> 8; }
static int paint(int which, int colour) {
    int *palette = calloc(4, sizeof *palette), i = colour & 7;
    int shade = which == 'R' ? red(palette, i) : green(palette, i);
    free(palette);
    return shade;
}

static int pair(const volatile unsigned char *d) {
    int first = d[2];
    if (first != 'x') return 0;
    return d[3];
}

static int spin(int c) {
    for (volatile int turn = 0; turn < 2; turn++) {
        while (c == '1') at++;
        while (c == '2') at--;
    }
    return c;
}

static int words(const unsigned char *d) {
    int first = *(const uint32_t *)(d + 1) > 9;
    return first + (*(const uint16_t *)(d + 3) > 9);
}

static int stale(int c) {
    static int *volatile cache;
    if (c == '-') free(cache = malloc(sizeof *cache));
    return c == '+' && cache ? *cache : 0;
}

int pit_run(const unsigned char *d, size_t size) {
    if (size < 2) return 0;
    if (d[0] == 'n') return name(d, size);
    if (d[0] == 't') return title(d, size);
    if (d[0] == 'w') return width(d[1]);
    if (d[0] == 'm') return mode(d[1]);
    if (d[0] == 'o') return word(d[1]);
    if (d[0] == 'u') return number(d[1]);
    if (d[0] == 'R' || d[0] == 'G') return paint(d[0], d[1]);
    if (d[0] == 'p') return pair(d);
    if (d[0] == 'W') return d[4];
    if (d[0] == 'L') return d[5] + 256;
    if (d[0] == 's') return spin(d[1]);
    if (d[0] == 'a' && size > 4) return words(d);
    if (d[0] == 'c' && size > 2) at = INT32_MAX + d[2];
    if (d[0] == 'c') return stale(d[1]);
    if (d[0] == 'e' && d[1] == '!') _exit(0);
    return 1;
}
