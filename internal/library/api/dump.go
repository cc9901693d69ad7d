package api

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
)

// node is the little that is kept of a node of clang's syntax tree.
type node struct {
	id, target         uint64 // target is the declaration that it refers to
	kind, name         string
	typ                string
	value              string // a literal, an operator, a tag or an access level
	inner              []*node
	at, spelled        place // where it starts: as expanded, and inside its macro
	lastLine           int32
	marks              mark
	*declarationDetail // nil for statements and expressions
}

type declarationDetail struct {
	named     place
	symbol    string
	desugared string
	bases     []string
}

type place struct {
	file         string // below the project's root; empty for any other
	line, offset int32
}

type mark uint16

const (
	implicit mark = 1 << iota
	arrow
	variadic
	static
	virtual
	pure
	deleted
	initialized
	complete
	abstract
	trivial
	scoped
	function // the target is one
	enumerator
)

var markKeys = map[string]mark{
	"isImplicit": implicit, "isArrow": arrow, "variadic": variadic, "virtual": virtual, "explicitlyDeleted": deleted,
	"init": initialized, "completeDefinition": complete, "scopedEnumTag": scoped, "pure": pure,
}

func (n *node) is(m mark) bool { return n.marks&m != 0 }

// child returns the i-th child, counting from the end if i is negative, or an empty node.
func (n *node) child(i int) *node {
	if i < 0 {
		i += len(n.inner)
	}
	if i < 0 || i >= len(n.inner) {
		return &node{}
	}
	return n.inner[i]
}

// dump reads the output of -ast-dump=json one declaration at a time. A dump can run to
// hundreds of megabytes, mostly indentation, and encoding/json needs ten times as long for
// it. This reader relies on clang printing one member on each line.
type dump struct {
	lines   *bufio.Scanner
	locate  func(printed string) string // a file's name in the project, or ""
	visit   func(scope string, declaration *node)
	last    place // clang leaves out a file or line that equals the one before
	strings map[string]string
	files   map[string]string
	ended   bool
}

// maxLine bounds a string literal in the dump.
const maxLine = 64 << 20

// readDump calls visit for each of the project's declarations, and for the system's typedefs.
// There is a dump for each file that clang was given, and ended is called after each.
func readDump(r io.Reader, locate func(string) string, visit func(scope string, declaration *node), ended func()) error {
	d := dump{lines: bufio.NewScanner(r), locate: locate, visit: visit, strings: map[string]string{}, files: map[string]string{}}
	d.lines.Buffer(make([]byte, pipeSize), maxLine)
	if _, value := d.next(); !opens(value) {
		return errors.Join(errors.New("there is no syntax tree"), d.lines.Err())
	}
	for {
		if d.node("", true); d.ended {
			return errors.Join(errors.New("the syntax tree is cut short"), d.lines.Err())
		}
		if ended(); !bytes.HasSuffix(d.lines.Bytes(), []byte("}{")) {
			return nil
		}
	}
}

// next returns the key and value on the next line. The end of input reads as closing braces.
func (d *dump) next() (key, value []byte) {
	if !d.lines.Scan() {
		d.ended = true
		return nil, []byte("}")
	}
	line := d.lines.Bytes()
	for len(line) >= 16 && string(line[:16]) == "                " {
		line = line[16:]
	}
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	if last := len(line) - 1; last >= 0 && line[last] == ',' {
		line = line[:last]
	}
	if len(line) > 0 && line[0] == '"' {
		if end := 1 + bytes.IndexByte(line[1:], '"'); end > 0 && end+2 < len(line) && line[end+1] == ':' {
			return line[1:end], line[end+3:]
		}
	}
	return nil, line
}

func opens(value []byte) bool { return len(value) == 1 && (value[0] == '{' || value[0] == '[') }

// closes also takes the line on which one dump ends and the next begins.
func closes(value []byte) bool {
	return len(value) == 1 && (value[0] == '}' || value[0] == ']') || string(value) == "}{"
}

// members iterates over the object or array that was just opened. The caller must read or
// skip each value that opens another.
func (d *dump) members(yield func(key, value []byte) bool) {
	for {
		key, value := d.next()
		if closes(value) || !yield(key, value) {
			return
		}
	}
}

func (d *dump) text(value []byte) string {
	if known, ok := d.strings[string(value)]; ok {
		return known
	}
	text := string(value)
	if len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &text) != nil {
		text = ""
	}
	if len(value) < 200 {
		d.strings[string(value)] = text
	}
	return text
}

func number(value []byte) uint64 {
	var n uint64
	if len(value) > 0 && value[0] == '"' { // an address
		n, _ = strconv.ParseUint(string(bytes.Trim(value, `"`)), 0, 64) // anything else counts as absent
		return n
	}
	for _, digit := range value {
		n = 10*n + uint64(digit-'0')
	}
	return n
}

// skip passes over a value, but follows the locations in it.
func (d *dump) skip(value []byte) {
	if opens(value) {
		d.place()
	}
}

// place reads a location, and returns it as expanded and as spelled.
func (d *dump) place() (expanded, spelled place) {
	inMacro := false
	for key, value := range d.members {
		switch string(key) {
		case "offset":
			d.last.offset = int32(number(value))
		case "line":
			d.last.line = int32(number(value))
		case "file":
			printed := d.text(value)
			if _, known := d.files[printed]; !known {
				d.files[printed] = d.locate(printed)
			}
			d.last.file = d.files[printed]
		case "includedFrom":
			for range d.members { // its file is not the one that later locations refer to
			}
		case "spellingLoc":
			if inMacro = opens(value); inMacro {
				spelled, _ = d.place()
			}
		default:
			d.skip(value)
		}
	}
	if !inMacro {
		return d.last, place{}
	}
	return d.last, spelled
}

// node reads one node. The children of a container are visited instead of kept.
func (d *dump) node(scope string, topLevel bool) *node {
	n := &node{}
	for key, value := range d.members {
		switch {
		case !opens(value):
			d.scalar(n, key, value)
		case string(key) != "inner" && string(key) != "array_filler":
			d.object(n, string(key))
		case topLevel && n.kind != "TranslationUnitDecl" && n.at.file == "" && n.kind != "LinkageSpecDecl":
			d.skip(value)
		case n.kind == "NamespaceDecl" && n.name != "":
			d.declarations(scope + n.name + "::")
		case n.kind == "TranslationUnitDecl" || n.kind == "LinkageSpecDecl" || n.kind == "NamespaceDecl":
			d.declarations(scope)
		default:
			d.children(n)
		}
	}
	return n
}

func (d *dump) declarations(scope string) {
	for _, value := range d.members {
		if !opens(value) {
			continue
		}
		if n := d.node(scope, true); n.declarationDetail != nil && (n.at.file != "" || n.kind == "TypedefDecl") {
			d.visit(scope, n)
		}
	}
}

func (d *dump) children(n *node) {
	for _, value := range d.members {
		child := &node{} // an absent part of a statement keeps its position
		if opens(value) {
			child = d.node("", false)
		}
		switch child.kind {
		case "ImplicitCastExpr", "ParenExpr", "ExprWithCleanups", "MaterializeTemporaryExpr", "CXXBindTemporaryExpr":
			child = child.child(0)
		}
		if n.kind != "InitListExpr" || !isPlainData(child) {
			n.inner = append(n.inner, child)
		}
	}
}

// isPlainData tells the numbers that fill large tables, which teach nothing.
func isPlainData(n *node) bool {
	if n.target != 0 && !n.is(enumerator) || n.kind == "StringLiteral" {
		return false
	}
	for _, child := range n.inner {
		if !isPlainData(child) {
			return false
		}
	}
	return true
}

func (d *dump) scalar(n *node, key, value []byte) {
	switch string(key) {
	case "id":
		n.id = number(value)
	case "kind":
		if n.kind = d.text(value); bytes.HasSuffix(value, []byte(`Decl"`)) {
			n.declarationDetail = &declarationDetail{}
		}
	case "name":
		n.name = d.text(value)
	case "mangledName":
		if n.declarationDetail != nil {
			n.symbol = d.text(value)
		}
	case "value", "opcode", "tagUsed", "access":
		n.value = d.text(value)
	case "referencedMemberDecl":
		n.target = number(value)
	case "storageClass":
		if string(value) == `"static"` {
			n.marks |= static
		}
	default:
		if string(value) != "false" {
			n.marks |= markKeys[string(key)]
		}
	}
}

func (d *dump) object(n *node, key string) {
	switch {
	case key == "range":
		d.extent(n)
	case key == "type":
		d.typeOf(n)
	// From version 22 a type names its tag under decl alone.
	case key == "referencedDecl" || key == "ownedTagDecl" || key == "decl" && strings.HasSuffix(n.kind, "Type") || key == "anyInit":
		target := d.node("", false)
		n.target, n.name = target.id, target.name
		if isFunction(target) {
			n.marks |= function
		} else if target.kind == "EnumConstantDecl" {
			n.marks |= enumerator
		}
	case n.declarationDetail == nil:
		d.place()
	case key == "loc":
		n.named, _ = d.place()
	case key == "bases":
		d.bases(n)
	case key == "definitionData" || key == "dtor":
		d.definitionData(n, key)
	default:
		d.place()
	}
}

func (d *dump) extent(n *node) {
	for key, value := range d.members {
		if !opens(value) {
			continue
		}
		if string(key) == "begin" {
			n.at, n.spelled = d.place()
		} else {
			end, _ := d.place()
			n.lastLine = end.line
		}
	}
}

func (d *dump) typeOf(n *node) {
	for key, value := range d.members {
		if string(key) == "qualType" {
			n.typ = d.text(value)
		} else if string(key) == "desugaredQualType" && n.declarationDetail != nil {
			n.desugared = d.text(value)
		}
		d.skip(value)
	}
}

func (d *dump) bases(n *node) {
	for _, value := range d.members {
		if opens(value) {
			if base := d.node("", false); base.value == "public" {
				n.bases = append(n.bases, base.typ)
			}
		}
	}
}

func (d *dump) definitionData(n *node, parent string) {
	for key, value := range d.members {
		switch {
		case opens(value):
			d.object(n, string(key))
		case string(key) == "isAbstract":
			n.marks |= abstract
		case string(key) == "trivial" && parent == "dtor":
			n.marks |= trivial
		}
	}
}

func isFunction(n *node) bool {
	switch n.kind {
	case "FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl", "CXXConversionDecl":
		return true
	}
	return false
}
