package ctext

import "strings"

// Words splits a name in any style into lower-case words: XMLParseURLs2 and xml_parse_urls2
// both give xml, parse and urls2. Whatever is not an ASCII letter or digit separates words.
func Words(name string) (words []string) {
	start := 0
	cut := func(end, next int) {
		if end > start {
			words = append(words, strings.ToLower(name[start:end]))
		}
		start = next
	}
	within := func(i int, low, high byte) bool { return i < len(name) && low <= name[i] && name[i] <= high }
	lower := func(i int) bool { return within(i, 'a', 'z') }
	upper := func(i int) bool { return within(i, 'A', 'Z') }
	for i := range len(name) {
		switch {
		case !lower(i) && !upper(i) && !isDigit(name[i]):
			cut(i, i+1)
		case upper(i) && i > start && (!upper(i-1) || lower(i+1) && lower(i+2)): // one small letter after an acronym is its plural
			cut(i, i)
		}
	}
	cut(len(name), 0)
	return words
}

// Snake joins the words of a name with underscores.
func Snake(name string) string { return strings.Join(Words(name), "_") }
