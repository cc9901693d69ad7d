/* XML: edits whole elements, attributes and declarations, so tags stay balanced. Documents
 * in UTF-16 are edited as UTF-8 and converted back. */
#include <stdio.h>
#include <stdlib.h>

#include "mutator.h"

/* Few names are used, so that declarations and their uses meet. */
static Grammar grammar = {
    ['E'] = RULE("<a/>", "<@N@A/>", "<a@A>@C</a>", "<b@A>@C@C</b >", "<@w@A>@C</@=>", "<p:a xmlns:p=\"@U\"@A>@C</p:a>",
                 "<\xc3\xa9\xe4\xb8\xad@A>@C</\xc3\xa9\xe4\xb8\xad>"),
    ['N'] = RULE("a", "a", "b", "c", "p:a", "@w", "a@u", "@u", "_-.@d"),
    ['A'] = RULE("", "", "@B", "@B@B"),
    ['B'] = RULE(" b=\"c\"", " @N=\"@V\"", " @N='@V'", "@S@N@S=@S\"@V@V\"", " xmlns=\"@U\"", " xmlns:p=\"@U\"",
                 " xmlns:q=\"@U\" q:a=\"@V\"", " xml:space=\"preserve\"", " xml:lang='@w'"),
    ['U'] = RULE("u", "", "@w", "http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/"),
    ['V'] = RULE("a", "", "@w", "@d", "-@d.@d", "0x@d", "true", "@u", "@R", "@R", "@S@V@S@V"),
    ['R'] = RULE("&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#@d;", "&#x@d;", "&#x10FFFF;", "&#32;", "&a;", "&a;", "&b;",
                 "&@N;"),
    ['S'] = RULE(" ", " ", "  ", "\n", "\r", "\r\n", "\t"),
    ['C'] = RULE("", "@V", "@V", "@R", "@E", "@E", "@M", "<![CDATA[@V]]>", "<![CDATA[]@V]]@S<]]>", "]", "]]@V", "@C@C"),
    ['M'] = RULE("<!---->", "<!--@V-@V -->", "<?@N?>", "<?@N @V?@V?>", "@S"),
    ['X'] = RULE("<?xml version=\"1.0\"?>", "<?xml version='1.@d' encoding='@Y'?>",
                 "<?xml version=\"1.0\" encoding=\"@Y\" standalone=\"yes\"?>", "<?xml@Sversion=\"1.0\" standalone='no'@S?>"),
    ['Y'] = RULE("UTF-8", "utf-8", "UTF-16", "UTF-16LE", "UTF-16BE", "ISO-8859-1", "US-ASCII", "@w"),
    ['T'] = RULE("<!DOCTYPE a [@D]>", "<!DOCTYPE @N [@D@D]>", "<!DOCTYPE a @I [@D]>"),
    ['D'] = RULE("<!ENTITY a \"@V\">", "<!ENTITY @N \"@V@V\">", "<!ENTITY @N \"<a>@V</a>\">", "<!ENTITY @N @I>",
                 "<!ENTITY @N @I NDATA @N>", "<!ENTITY % @N @I>", "<!ENTITY % a \"<!ENTITY b '@V'>\">%a;",
                 "<!ENTITY % @N \"@P\">", "%@N;", "<!ELEMENT @N @K>", "<!ELEMENT @N @K>", "<!ATTLIST @N@F>",
                 "<!ATTLIST a@F@F>", "<!NOTATION @N @I>", "<!NOTATION @N PUBLIC \"@w\">", "@M"),
    ['P'] = RULE("%b;", "&#37;a;", "<!ELEMENT a ANY>", "<![INCLUDE[<!ELEMENT a ANY>]]>", "<![IGNORE[<![@V]]>]]>"),
    ['I'] = RULE("SYSTEM \"s\"", "SYSTEM '@V'", "PUBLIC \"-//@w @d//EN\" \"@w\""),
    ['K'] = RULE("EMPTY", "ANY", "(#PCDATA)", "(#PCDATA|@N|@N)*", "(@G)@Q", "(@G,@G)@Q", "(@G|@G)@Q"),
    ['G'] = RULE("a", "@N@Q", "@N@Q", "(@G,@G)@Q", "(@G | @G)@Q"),
    ['Q'] = RULE("", "?", "*", "+"),
    ['F'] = RULE(" b CDATA #IMPLIED", " @N @H @J", " b @H @J", " xmlns:p CDATA \"@U\"", " xmlns CDATA #FIXED \"@U\""),
    ['H'] = RULE("CDATA", "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS", "(@N|@d)", "NOTATION (@N|@N)"),
    ['J'] = RULE("#IMPLIED", "#REQUIRED", "\"@V\"", "#FIXED \"@V\""),
};

/* The last three are places to insert at. */
typedef enum { ELEMENT, ROOT, ATTRIBUTE_VALUE, DECLARATION, IN_CONTENT, IN_TAG, IN_SUBSET } Kind;

enum { TRACKED_DEPTH = 64, DEEPEST_NEST = 1024 };

static bool starts(Bytes in, size_t at, const char *prefix) {
  return in.size - at >= strlen(prefix) && memcmp(in.data + at, prefix, strlen(prefix)) == 0;
}

static size_t past(Bytes in, size_t at, const char *closer) {
  for (; at < in.size; at++)
    if (in.data[at] == (uint8_t)*closer && starts(in, at, closer)) return at + strlen(closer);
  return in.size;
}

/* The end of the markup that starts at a '<'. A DOCTYPE ends where its subset opens. */
static size_t end_of_markup(Bytes in, size_t at, Draw *values) {
  if (starts(in, at, "<!--")) return past(in, at + 4, "-->");
  if (starts(in, at, "<![")) return past(in, at, "]]>");
  if (starts(in, at, "<?")) return past(in, at, "?>");
  while (at < in.size) {
    uint8_t byte = in.data[at++];
    if (byte == '>' || byte == '[') break;
    if (byte != '"' && byte != '\'') continue;
    size_t start = at;
    at = past(in, at, byte == '"' ? "\"" : "'");
    if (values && at > start) offer(values, start, at - 1);
  }
  return at;
}

/* Draws one part of the kind. Broken XML is scanned as far as it makes sense. */
static Draw find(Bytes in, Kind kind) {
  Draw draw = {0};
  size_t open[TRACKED_DEPTH], depth = 0;
  for (size_t end = 0, start; (start = past(in, end, "<")) < in.size;) {
    uint8_t second = in.data[start--];
    bool is_tag = second != '!' && second != '?';
    end = end_of_markup(in, start, kind == ATTRIBUTE_VALUE && is_tag ? &draw : NULL);
    if (second == '!' && depth == 0) {
      bool declares = is_any(in.data[min(start + 2, end - 1)], "AEN");
      if (kind == DECLARATION && declares) offer(&draw, start, end);
      if (kind == IN_SUBSET && (declares || in.data[end - 1] == '[')) offer(&draw, end, end);
    }
    if (!is_tag || (second == '/' && depth == 0)) continue;

    bool empty = in.data[end - 2] == '/', opens = second != '/' && !empty;
    if (kind == IN_TAG && second != '/') offer(&draw, end - 1 - empty, end - 1 - empty);
    if (opens && depth < TRACKED_DEPTH) open[depth] = start;
    if (opens) depth++;
    if (second == '/' && --depth < TRACKED_DEPTH) start = open[depth];
    if (kind == IN_CONTENT && depth > 0) offer(&draw, end, end);
    if (!opens && depth < TRACKED_DEPTH && kind == (depth == 0 ? ROOT : ELEMENT)) offer(&draw, start, end);
  }
  return draw;
}

/* Each entity refers to the one before it several times, so the last one's text grows exponentially. */
static void nest_entities(Buffer *b, size_t at) {
  size_t levels = 1 + small(one_in(64) ? 10 : 4), fan_out = 1 + small(5);
  LOCAL_BUFFER(chain, 1024);
  append(&chain, text(one_in(8) ? "<!ENTITY e0 \"&a;\">" : "<!ENTITY e0 \"x\">"));
  for (size_t level = 1; level <= levels; level++) {
    char piece[48];
    snprintf(piece, sizeof piece, "<!ENTITY e%zu \"", level);
    append(&chain, text(level == levels ? "<!ENTITY a \"" : piece));
    snprintf(piece, sizeof piece, "&e%zu;", level - 1);
    repeat(&chain, chain.size, text(piece), fan_out);
    append(&chain, text("\">"));
  }
  if (!insert(b, at, all_of(&chain))) return;
  Draw use = find(all_of(b), one_in(4) ? ATTRIBUTE_VALUE : IN_CONTENT);
  if (use.offered) replace(b, use.span, text("&a;"));
}

static void edit_element(Buffer *b, Span element) {
  static const char *const templates[] = {"", "@E", "@C", "@_@_", "<a@A>@_</a>"};
  if (one_in(64))
    nest(b, element, "<a>", "</a>", small(DEEPEST_NEST));
  else
    generate(b, element, grammar, PICK(templates));
}

static void edit_prolog(Buffer *b, Span root) {
  Bytes in = all_of(b);
  size_t start = starts(in, 0, "\xef\xbb\xbf") ? 3 : 0;
  if (one_in(4))
    generate(b, (Span){start, starts(in, start, "<?xml") ? past(in, start, "?>") : start}, grammar, "@X");
  else if (past(in, 0, "<!DOCTYPE") == in.size)
    generate(b, point(root.start), grammar, "@T");
  else
    generate(b, root, grammar, one_in(2) ? "<a@A>@_</a>" : one_in(2) ? "@M@_@M" : "@E");
}

static void edit(Buffer *b) {
  static const Kind kinds[] = {ELEMENT, ROOT, ATTRIBUTE_VALUE, DECLARATION, IN_CONTENT, IN_CONTENT, IN_TAG, IN_SUBSET, IN_SUBSET};
  Kind kind = PICK(kinds);
  Draw part = find(all_of(b), kind);
  if (!part.offered) part = find(all_of(b), kind = ROOT);
  if (!part.offered) {
    generate(b, (Span){0, b->size}, grammar, one_in(2) ? "@T@E" : "@E");
    return;
  }
  switch (kind) {
    case ELEMENT: edit_element(b, part.span); break;
    case ROOT: edit_prolog(b, part.span); break;
    case ATTRIBUTE_VALUE: generate(b, part.span, grammar, one_in(2) ? "@V" : "@_@V"); break;
    case DECLARATION: generate(b, part.span, grammar, one_in(2) ? "@D" : one_in(2) ? "@_@_" : ""); break;
    case IN_CONTENT: generate(b, part.span, grammar, "@C"); break;
    case IN_TAG: generate(b, part.span, grammar, "@B"); break;
    case IN_SUBSET:
      if (one_in(16))
        nest_entities(b, part.span.start);
      else
        generate(b, part.span, grammar, "@D");
  }
}

static void from_utf16(Buffer *out, Bytes in, bool big_endian) {
  for (size_t at = 2; at + 2 <= in.size; at += 2) {
    uint32_t code = load_number(in.data + at, 2, big_endian);
    if (code >> 10 == 0xd800 >> 10 && at + 4 <= in.size)
      code = 0x10000 + ((code & 0x3ff) << 10 | (load_number(in.data + (at += 2), 2, big_endian) & 0x3ff));
    append_utf8(out, code);
  }
}

static void to_utf16(Buffer *out, Bytes in, bool big_endian) {
  append_number(out, 0xfeff, 2, big_endian);
  for (size_t at = starts(in, 0, "\xef\xbb\xbf") ? 3 : 0; at < in.size;) {
    uint32_t code = in.data[at++];
    size_t more = (size_t)(code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
    if (more > 0) code &= 0x3fu >> more;
    for (; more > 0 && at < in.size; more--) code = code << 6 | (in.data[at++] & 0x3f);
    if (code >= 0x10000) {
      append_number(out, 0xd800 | ((code - 0x10000) >> 10 & 0x3ff), 2, big_endian);
      code = 0xdc00 | (code & 0x3ff);
    }
    append_number(out, code, 2, big_endian);
  }
}

static bool is_utf16(Bytes in) { return starts(in, 0, "\xfe\xff") || starts(in, 0, "\xff\xfe"); }

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  Bytes in = {data, size};
  /* As UTF-16, UTF-8 takes at most twice its size and a byte order mark. */
  bool widens = seed % 31 == 0 && size < max_size / 2;
  if (!is_utf16(in) && !widens) return stack_edits(edit, data, size, max_size, seed);

  bool big_endian = is_utf16(in) ? data[0] == 0xfe : seed % 2;
  Buffer narrow = {malloc(2 * max_size), 0, 2 * max_size}, wide = {data, 0, max_size};
  if (!narrow.data) return size;
  if (is_utf16(in))
    from_utf16(&narrow, in, big_endian);
  else
    append(&narrow, in);
  if (narrow.size < max_size / 2) {
    narrow.size = stack_edits(edit, narrow.data, narrow.size, max_size / 2 - 1, seed);
    to_utf16(&wide, all_of(&narrow), big_endian);
    size = wide.size;
  }
  free(narrow.data);
  return size;
}

static void graft(Buffer *b, Bytes other) {
  if (is_utf16(all_of(b)) || is_utf16(other)) return;
  bool declaration = one_in(3);
  Draw from = find(other, declaration ? DECLARATION : one_in(2) ? ELEMENT : ROOT);
  Draw to = find(all_of(b), declaration ? IN_SUBSET : IN_CONTENT);
  if (from.offered && to.offered) replace(b, to.span, (Bytes){other.data + from.span.start, length(from.span)});
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
  return cross_over(graft, (Bytes){data, size}, (Bytes){other, other_size}, (Buffer){out, 0, max_size}, seed);
}
