/* PNG: edits whole chunks and leaves every length and CRC right. Compressed data is written
 * as stored zlib blocks, so its content can be edited too. */
#include "mutator.h"

#define SIGNATURE "\x89PNG\r\n\x1a\n"

enum {
  FIRST_CHUNK = 8,
  CHUNK_OVERHEAD = 12, /* length, type and CRC */
  HEADER_SIZE = 13,
  ZLIB_HEAD = 7, /* the stream's header and that of one final, stored block */
  MAX_DATA = 6144,
  MAX_SIDE = 24, /* pixels; a square of the widest ones still fits MAX_DATA */
};

enum { GRAY = 0, RGB = 2, PALETTE = 3, GRAY_ALPHA = 4, RGB_ALPHA = 6 };

typedef struct {
  uint32_t width, height;
  uint8_t depth, colour, interlaced;
  size_t palette_size;
} Image;

/* The shape of a chunk's data, a character a field:
 *   0-9  that byte     b  a byte below 4      r  any byte          d  a bit count within the depth
 *   s  a sample        w  any 16 bits         u  any 32 bits       f  a fraction of 100,000
 *   k  a keyword       t  text                n  a number as text  c  chromaticities
 *   y  a time          i  an ICC profile      z  the rest, compressed
 * The next field is repeated by C per colour, A per channel, P per palette entry and * at random. */
typedef struct {
  const char *type, *shape, *shape_with_palette;
} Ancillary;

static const Ancillary ancillaries[] = {
    {"tRNS", "Cs", "*r"},       {"tRNS", "Cs", "Pr"},        {"bKGD", "Cs", "b"},       {"sBIT", "Ad", "ddd"},
    {"hIST", "Pw", NULL},       {"gAMA", "f", NULL},         {"gAMA", "u", NULL},       {"cHRM", "c", NULL},
    {"cHRM", "ffffffff", NULL}, {"sRGB", "b", NULL},         {"iCCP", "k0zi", NULL},    {"cICP", "bb0b", NULL},
    {"pHYs", "uub", NULL},      {"oFFs", "uub", NULL},       {"sCAL", "bn0n", NULL},    {"pCAL", "kuu02t0n0n", NULL},
    {"pCAL", "kuub3t0n0n0n", NULL}, {"tIME", "y", NULL},     {"tEXt", "kt", NULL},      {"zTXt", "k0zt", NULL},
    {"iTXt", "k00t0t0t", NULL}, {"iTXt", "k10t0t0zt", NULL}, {"sPLT", "k8rrrrw", NULL}, {"sPLT", "kb*w", NULL},
    {"eXIf", "MM0\x2a" "0008*r", NULL}, {"acTL", "000b000b", NULL}, {"fcTL", "000b000b000b00000000wwbb", NULL},
    {"fdAT", "000bz*r", NULL},  {"PLTE", "rrrrrr", NULL},    {"prVt", "*r", NULL},      {"prVT", "*r", NULL},
    {"CrIT", "*r", NULL},
};

static uint32_t be32(const uint8_t *at) { return load_number(at, 4, true); }
static void put32(Buffer *b, uint32_t value) { append_number(b, value, 4, true); }
static void put8(Buffer *b, size_t value) { append_number(b, (uint32_t)value, 1, true); }

static uint32_t crc32(Bytes in) {
  static uint32_t table[256];
  for (uint32_t byte = table[255] ? 256 : 0; byte < 256; byte++) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; bit++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
  }
  uint32_t crc = ~0u;
  for (size_t i = 0; i < in.size; i++) crc = crc >> 8 ^ table[(crc ^ in.data[i]) & 0xff];
  return ~crc;
}

/* Turns the bytes from start on into a zlib stream. */
static void compress(Buffer *b, size_t start) {
  uint32_t size = (uint32_t)(b->size - start);
  uint64_t sum = 1, sum_of_sums = 0;
  for (size_t i = start; i < b->size; i++) sum_of_sums += sum += b->data[i];
  LOCAL_BUFFER(head, ZLIB_HEAD);
  append(&head, text("\x78\x01\x01"));
  append_number(&head, size | ~size << 16, 4, false);
  insert(b, start, all_of(&head));
  put32(b, (uint32_t)(sum_of_sums % 65521 << 16 | sum % 65521));
}

/* Where a stream written by compress starts, or the size if there is none. */
static size_t find_stored(Bytes in) {
  for (size_t at = 0; at < 256 && at + ZLIB_HEAD + 4 <= in.size; at++)
    if (memcmp(in.data + at, "\x78\x01\x01", 3) == 0 && load_number(in.data + at + 3, 2, false) == in.size - at - ZLIB_HEAD - 4)
      return at;
  return in.size;
}

/* The chunk that starts here, which is empty if none fits. */
static Span chunk_at(Bytes in, size_t at) {
  if (in.size < at + CHUNK_OVERHEAD || be32(in.data + at) > in.size - at - CHUNK_OVERHEAD) return point(at);
  return (Span){at, at + CHUNK_OVERHEAD + be32(in.data + at)};
}

#define EACH_CHUNK(c, in) for (Span c = chunk_at(in, FIRST_CHUNK); length(c) > 0; c = chunk_at(in, c.end))

static Bytes data_of(const Buffer *b, Span chunk) { return part_of(b, (Span){chunk.start + 8, chunk.end - 4}); }
static bool is_type(const Buffer *b, Span chunk, const char *type) { return memcmp(b->data + chunk.start + 4, type, 4) == 0; }

/* The first chunk of the type, or the empty span after the last chunk. */
static Span first_of(const Buffer *b, const char *type) {
  size_t end = FIRST_CHUNK;
  EACH_CHUNK(chunk, all_of(b)) {
    if (is_type(b, chunk, type)) return chunk;
    end = chunk.end;
  }
  return point(end);
}

static Draw any_chunk(Bytes in) {
  Draw draw = {0};
  EACH_CHUNK(chunk, in) offer(&draw, chunk.start, chunk.end);
  return draw;
}

/* The CRC is left to seal. */
static bool put_chunk(Buffer *b, Span old, const void *type, Bytes data) {
  LOCAL_BUFFER(chunk, CHUNK_OVERHEAD + MAX_DATA);
  put32(&chunk, (uint32_t)data.size);
  append(&chunk, (Bytes){type, 4});
  bool fits = append(&chunk, data) && append(&chunk, text("CRC?"));
  return fits && replace(b, old, all_of(&chunk));
}

/* Drops whatever follows the last whole chunk, and computes the CRCs. */
static size_t seal(Buffer *b) {
  size_t end = min(FIRST_CHUNK, b->size);
  EACH_CHUNK(chunk, all_of(b)) {
    end = chunk.end;
    store_number(b->data + end - 4, crc32(part_of(b, (Span){chunk.start + 4, end - 4})), 4, true);
  }
  return end;
}

static size_t channels(Image image) { return image.colour == PALETTE ? 1 : 1 + (image.colour & RGB) + !!(image.colour & GRAY_ALPHA); }

static Image read_image(const Buffer *b) {
  Span header = first_of(b, "IHDR"), palette = first_of(b, "PLTE");
  if (length(header) != CHUNK_OVERHEAD + HEADER_SIZE) return (Image){.depth = 8};
  const uint8_t *h = data_of(b, header).data;
  return (Image){be32(h), be32(h + 4), (uint8_t)min(h[8], 16), h[9], h[12], length(palette) ? data_of(b, palette).size / 3 : 0};
}

static void put_pixels(Buffer *out, Image image) {
  static const struct { uint8_t x, y, dx, dy; } passes[] = {{0, 0, 1, 1}, {0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8},
                                                            {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
  bool flat = one_in(3); /* black, white, opaque and clear pixels take paths of their own */
  for (size_t p = image.interlaced; p < (image.interlaced ? COUNT(passes) : 1); p++) {
    size_t columns = (image.width + passes[p].dx - 1 - passes[p].x) / passes[p].dx;
    size_t row_size = (columns * channels(image) * image.depth + 7) / 8;
    for (size_t y = passes[p].y; y < image.height && columns > 0; y += passes[p].dy) {
      put8(out, flat ? 0 : below(5));
      append_random(out, row_size);
      for (size_t i = out->size - row_size; flat && i < out->size; i++) out->data[i] = out->data[i] & 1 ? 0xff : 0;
    }
  }
}

/* Keeps the colour type or the depth half of the time, so that other chunks still suit the image. */
static Image vary(Image image) {
  static const uint8_t colours[] = {GRAY, RGB, PALETTE, GRAY_ALPHA, RGB_ALPHA};
  if (one_in(2) || !memchr(colours, image.colour, sizeof colours)) image.colour = PICK(colours);
  size_t lowest = image.colour == GRAY || image.colour == PALETTE ? 0 : 3, highest = image.colour == PALETTE ? 3 : 4;
  bool allowed = image.depth >= 1 << lowest && image.depth <= 1 << highest && (image.depth & (image.depth - 1)) == 0;
  if (one_in(2) || !allowed) image.depth = (uint8_t)(1 << (lowest + below(highest - lowest + 1)));
  image.width = 1 + (uint32_t)small(MAX_SIDE);
  image.height = 1 + (uint32_t)small(MAX_SIDE);
  image.interlaced = one_in(3);
  return image;
}

static void drop_all(Buffer *b, const char *type) {
  for (Span chunk; length(chunk = first_of(b, type)) > 0;) erase(b, chunk);
}

/* Writes a new header with a palette and pixels to match, and keeps the ancillary chunks. */
static void repaint(Buffer *b) {
  Image image = vary(read_image(b));
  if (!length(first_of(b, "IEND"))) put_chunk(b, first_of(b, "IEND"), "IEND", text(""));
  drop_all(b, "IHDR");
  drop_all(b, "PLTE");
  size_t pixels_at = min(first_of(b, "IDAT").start, first_of(b, "IEND").start);
  drop_all(b, "IDAT");

  LOCAL_BUFFER(data, MAX_DATA);
  put_pixels(&data, image);
  compress(&data, 0);
  put_chunk(b, point(pixels_at), "IDAT", all_of(&data));
  if (image.colour == PALETTE) {
    data.size = 0;
    append_random(&data, 3 * (((size_t)1 << image.depth) - (one_in(4) ? below((size_t)1 << image.depth) : 0)));
    size_t at = min(min(first_of(b, "tRNS").start, first_of(b, "bKGD").start), first_of(b, "hIST").start);
    put_chunk(b, point(min(at, pixels_at)), "PLTE", all_of(&data));
  }
  data.size = 0;
  put32(&data, image.width);
  put32(&data, image.height);
  append(&data, (Bytes){(uint8_t[]){image.depth, image.colour, 0, 0, image.interlaced}, 5});
  put_chunk(b, point(FIRST_CHUNK), "IHDR", all_of(&data));
}

static void put_profile(Buffer *out, Image image) {
  static const char *const classes[] = {"mntr", "scnr", "prtr", "spac", "link", "abst", "nmcl"};
  uint8_t profile[156] = {[8] = 2, [131] = 1};
  store_number(profile, sizeof profile, 4, true);
  memcpy(profile + 12, PICK(classes), 4);
  memcpy(profile + 16, image.colour & RGB ? "RGB " : "GRAY", 4);
  memcpy(profile + 20, one_in(2) ? "XYZ " : "Lab ", 4);
  memcpy(profile + 36, "acsp", 4);
  profile[67] = (uint8_t)below(5);                                 /* rendering intent */
  memcpy(profile + 68, "\0\0\xf6\xd6\0\1\0\0\0\0\xd3\x2d", 12); /* the D50 illuminant */
  memcpy(profile + 132, "wtpt\0\0\0\x90\0\0\0\x0c", 12);        /* one tag: name, offset, size */
  append(out, (Bytes){profile, sizeof profile});
}

static void put_field(Buffer *out, char field, Image image) {
  static const char *const words[] = {"Title", "Comment", "a b", "en", "Raw profile type"};
  static const char *const numbers[] = {"1", "0.5", "+2.5e3", "-1E-2", "0", ".1", "1e999"};
  static const uint32_t srgb[] = {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000};
  switch (field) {
    case 'b': put8(out, small(4)); break;
    case 'r': append_random(out, 1); break;
    case 'd': put8(out, 1 + below(image.depth)); break;
    case 's': append_number(out, (uint32_t)small((size_t)1 << image.depth), 2, true); break;
    case 'w': append_random(out, 2); break;
    case 'u': put32(out, one_in(2) ? edge_value() : (uint32_t)small(1 << 20)); break;
    case 'f': put32(out, one_in(3) ? 45455 : (uint32_t)below(100001)); break;
    case 'k': append(out, text(PICK(words))), put8(out, 0); break;
    case 't': append(out, one_in(4) ? pick_token() : text(PICK(words))); break;
    case 'n': append(out, text(PICK(numbers))); break;
    case 'y': append(out, text("\x07\xe8\x02\x1d\x17\x3b\x3c")); break;
    case 'i': put_profile(out, image); break;
    case 'c':
      for (size_t i = 0; i < COUNT(srgb); i++) put32(out, srgb[i] + (one_in(8) ? (uint32_t)small(9000) : 0));
      break;
    default: put8(out, (size_t)(field >= '0' && field <= '9' ? field - '0' : field));
  }
}

static void put_shape(Buffer *out, const char *shape, Image image) {
  for (; *shape && *shape != 'z'; shape++) {
    size_t times = 1;
    switch (*shape) {
      case 'C': times = 1 + (image.colour & RGB), shape++; break;
      case 'A': times = channels(image), shape++; break;
      case 'P': times = min(image.palette_size, 256), shape++; break;
      case '*': times = small(64), shape++; break;
    }
    while (times-- > 0) put_field(out, *shape, image);
  }
  if (*shape == 'z') {
    size_t start = out->size;
    put_shape(out, shape + 1, image);
    compress(out, start);
  }
}

/* Colour space chunks belong before the palette, most others just before the pixels. */
static size_t place_for(const Buffer *b, const void *type) {
  static const char *const early[] = {"gAMA", "cHRM", "sRGB", "iCCP", "cICP", "sBIT"};
  size_t at = first_of(b, one_in(6) ? "IEND" : "IDAT").start;
  for (size_t i = 0; i < COUNT(early); i++)
    if (memcmp(type, early[i], 4) == 0 && !one_in(8)) return min(at, first_of(b, "PLTE").start);
  return at;
}

static void add_ancillary(Buffer *b) {
  Ancillary kind = PICK(ancillaries);
  Image image = read_image(b);
  LOCAL_BUFFER(data, MAX_DATA);
  put_shape(&data, image.colour == PALETTE && kind.shape_with_palette ? kind.shape_with_palette : kind.shape, image);
  Span old = first_of(b, kind.type);
  put_chunk(b, length(old) && !one_in(4) ? old : point(place_for(b, kind.type)), kind.type, all_of(&data));
}

static void edit_data(Buffer *b, Span chunk) {
  Bytes old = data_of(b, chunk);
  size_t stream = find_stored(old);
  LOCAL_BUFFER(data, MAX_DATA);
  if (!append(&data, old)) return;
  if (stream == old.size || (stream > 0 && one_in(4))) {
    mutate_bytes(&data);
  } else {
    erase(&data, (Span){stream, stream + ZLIB_HEAD});
    Buffer content = {data.data + stream, data.size - stream - 4, data.capacity - stream - ZLIB_HEAD - 4};
    mutate_bytes(&content);
    data.size = stream + content.size;
    compress(&data, stream);
  }
  put_chunk(b, chunk, b->data + chunk.start + 4, all_of(&data));
}

static void split_pixels(Buffer *b) {
  Span chunk = first_of(b, "IDAT");
  if (!length(chunk) || b->capacity - b->size < CHUNK_OVERHEAD) return;
  size_t size = data_of(b, chunk).size, head = small(size + 1), cut = chunk.start + 8 + head;
  insert(b, cut, text("CRC?sizeIDAT"));
  store_number(b->data + chunk.start, (uint32_t)head, 4, true);
  store_number(b->data + cut + 4, (uint32_t)(size - head), 4, true);
}

static void edit(Buffer *b) {
  Draw chunk = any_chunk(all_of(b));
  for (int tries = 0; tries < 3 && chunk.offered && is_type(b, chunk.span, "IEND"); tries++) chunk = any_chunk(all_of(b));
  bool whole = length(first_of(b, "IHDR")) && length(first_of(b, "IDAT")) && length(first_of(b, "IEND"));
  switch (whole ? below(16) : 0) {
    case 0:
    case 1:
    case 2: repaint(b); break;
    case 3: erase(b, chunk.span); break;
    case 4: insert(b, any_chunk(all_of(b)).span.end, part_of(b, chunk.span)); break;
    case 5: split_pixels(b); break;
    case 6:
    case 7:
    case 8:
    case 9:
    case 10: edit_data(b, chunk.span); break;
    default: add_ancillary(b);
  }
}

static bool sign(Buffer *b) { return replace(b, (Span){0, min(FIRST_CHUNK, b->size)}, text(SIGNATURE)); }

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  Buffer b = {data, size, max_size};
  if (!sign(&b)) return size;
  b.size = stack_edits(edit, data, b.size, max_size, seed);
  return seal(&b);
}

static void graft(Buffer *b, Bytes other) {
  Draw from = any_chunk(other);
  if (!sign(b)) return;
  const uint8_t *chunk = other.data + from.span.start;
  if (from.offered) insert(b, place_for(b, chunk + 4), (Bytes){chunk, length(from.span)});
  b->size = seal(b);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
  return cross_over(graft, (Bytes){data, size}, (Bytes){other, other_size}, (Buffer){out, 0, max_size}, seed);
}
