#ifndef ZOO_H
#define ZOO_H

#include <stddef.h>

/* Runs a script. Its first byte picks the command. */
int zoo_run(const unsigned char *script, size_t size);

/* Runs the script that follows a header of one byte. */
int zoo_run_framed(const unsigned char *frame, size_t size);

typedef struct zoo_pen {
    int *weights;
    size_t count;
} zoo_pen;

/* Makes a pen, which zoo_pen_free ends. */
zoo_pen *zoo_pen_new(void);
void zoo_pen_free(zoo_pen *pen);

/* Adds an animal for each byte, as long as there is room. */
void zoo_pen_fill(zoo_pen *pen, const unsigned char *weights, size_t count);

/* Returns the weight of an animal. The index must be less than the pen's count. */
int zoo_pen_weight(const zoo_pen *pen, size_t index);

/* Returns the weight of all. */
int zoo_pen_total(const zoo_pen *pen);

/* Returns the mean weight. */
int zoo_pen_mean(const zoo_pen *pen);

/* Writes the pen's name into out, which has room for that many bytes. */
void zoo_pen_name(const zoo_pen *pen, char *out, size_t room);

#endif
