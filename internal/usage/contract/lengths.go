package contract

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/library/api"
)

// beginAndEnd: two pointers of one type, the second named as an end. More of them point in between.
func (in *inference) beginAndEnd(f *Function) {
	for i, p := range open(f.Params) {
		if i+1 == len(f.Params) || p.Type.Pointers != 1 {
			continue
		}
		end := &f.Params[i+1]
		if end.Kind != "" || end.Type.Pointers != 1 || end.Type.Name != p.Type.Name || !end.words.has(endName) || !p.Type.IsBytes() && !p.is(api.Indexed) {
			continue
		}
		in.buffer(f, p)
		end.Kind, end.Of = End, p.Name
		for _, inside := range open(f.Params[i+2:]) {
			if inside.Type.Spelling == p.Type.Spelling && inside.words.has(insideName) {
				inside.Kind, inside.Of = Inside, p.Name
			}
		}
	}
}

var (
	capacityName = vocabulary(`capacity cap max avail`)
	notASubject  = regexp.MustCompile(`^(max|target|num|n|p|ptr)$|(len|length|size|capacity|buf|buffer)$`)
)

// subject returns the word that ties a buffer to its length, as "in" does in src and srcLen.
func (p *Param) subject() string {
	for word := range strings.FieldsSeq(string(p.words)) {
		switch stem := words(notASubject.ReplaceAllString(word, "")); {
		case stem.has(inputName):
			return "in"
		case stem.has(outputName):
			return "out"
		case stem != "":
			return string(stem)
		}
	}
	return ""
}

// severalBuffers: where a function has more than one, a length need not stand beside its buffer. It
// goes with the one that it names. An input that comes just before its output gets the next one left.
func (in *inference) severalBuffers(f *Function) {
	var buffers []int
	for i, p := range open(f.Params) {
		if p.Type.IsBytes() && !p.is(api.CString) && (p.Type.Const || !p.is(api.Freed)) {
			buffers = append(buffers, i)
		}
	}
	if len(buffers) < 2 {
		return
	}
	sizes := func(p *Param, fits func(*Param) bool) (found []*Param) {
		for _, q := range open(f.Params) {
			if q.words.has(lengthName) && measures(q, p, true) && fits(q) {
				found = append(found, q)
			}
		}
		return found
	}
	for _, i := range buffers {
		p := &f.Params[i]
		if named := sizes(p, func(q *Param) bool { return p.subject() != "" && q.subject() == p.subject() }); len(named) > 0 {
			in.measure(f, p, named[max(0, slices.IndexFunc(named, func(q *Param) bool { return q.words.has(capacityName) }))])
		}
	}
	for _, i := range buffers {
		p := &f.Params[i]
		if p.Kind != "" || p.subject() != "in" || !slices.Contains(buffers, i+1) || f.Params[i+1].subject() != "out" {
			continue
		}
		if left := sizes(p, func(q *Param) bool { return q.subject() != "out" }); len(left) > 0 {
			in.measure(f, p, left[0])
		}
	}
}

func (in *inference) measure(f *Function, buffer, length *Param) {
	in.buffer(f, buffer)
	length.Kind, length.Of = Length, buffer.Name
	if length.is(api.Reassigned) && length.is(api.NullChecked) && buffer.Kind != Null && !buffer.is(api.CString) {
		length.Min = new(int64(1)) // zero stands for some other length
	}
}

var positionName = vocabulary(`pos position offset`)

// pointerAndLength: an integer beside a pointer is named as its length.
func (in *inference) pointerAndLength(f *Function) {
	for i, p := range open(f.Params) {
		array := p.Type.Pointers > 0 && p.Type.Base != api.Func && (p.is(api.Indexed) || !p.is(api.Written) && !p.is(api.Copied))
		if !p.Type.IsBytes() && !array || p.is(api.Freed) && !p.Type.Const {
			continue
		}
		places := []int{i + 1, i - 1}
		if i+1 < len(f.Params) && f.Params[i+1].Type.Pointers == 1 && f.Params[i+1].words.has(positionName) {
			places[0]++
		}
		places = append(places, slices.IndexFunc(f.Params, func(q Param) bool { return countsByName(&q, p) }))
		for _, at := range places {
			if at < 0 || at >= len(f.Params) || !measures(&f.Params[at], p, at > i) {
				continue
			}
			in.measure(f, p, &f.Params[at])
			if at+1 < len(f.Params) && at > i && f.Params[at+1].Kind == "" && isInteger(f.Params[at+1].Type) && f.Params[at+1].words.has(elementCount) {
				f.Params[at+1].Kind, f.Params[at+1].Values = Choice, []string{"1"}
			}
			break
		}
	}
}

var (
	elementCount = vocabulary(`nmemb nitems count`)
	indexName    = vocabulary(`index idx i offset id`)
	byteCount    = vocabulary(`bytes chars octets`)
)

func countsByName(count, array *Param) bool {
	return slices.Contains([]words{"num " + array.words, "n" + array.words, "n " + array.words, array.words + " count", array.words + " cnt"}, count.words)
}

func measures(length, buffer *Param, follows bool) bool {
	t := length.Type
	if length.Kind != "" || t.Base != api.Integer || t.Bits == 8 && t.Pointers > 0 || t.Pointers > 1 {
		return false
	}
	if length.words.has(dimensionName) && length.words.has(lengthName) { // the bytes of one row
		return false
	}
	if countsByName(length, buffer) {
		return t.Pointers == 0
	}
	if buffer.is(api.Indexed) && length.facts.Uses&^api.Masked == 0 {
		return false // the buffer is read without regard to it
	}
	if t.Pointers == 1 {
		onlyTold := length.is(api.Assigned) && !length.is(api.Loaded) // how much was written, whatever room there was
		return follows && buffer.Type.IsBytes() && length.words.has(lengthName) && !onlyTold
	}
	if !buffer.Type.IsBytes() {
		return (length.words.has(countName) || length.words.has(lengthName)) && buffer.is(api.Indexed)
	}
	if length.words.has(countName) && !length.words.has(lengthName) && !length.words.has(byteCount) {
		return false // it may count anything
	}
	if qualifier := strings.Fields(lengthName.ReplaceAllString(string(length.words), "")); !follows && isCharacters(buffer.Type) && len(qualifier) > 0 &&
		!slices.ContainsFunc(qualifier, func(word string) bool { return strings.Contains(string(buffer.words), word) }) {
		return false // before a string, it counts what it names
	}
	return length.words.has(lengthName) && (follows || !buffer.is(api.CString) || !isCharacters(buffer.Type)) ||
		follows && t.Name == "size_t" && !buffer.is(api.CString) && !length.words.has(flagsName) && !length.words.has(insideName) && !length.words.has(indexName)
}
