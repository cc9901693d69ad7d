package mutator

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"testing"
	"unicode/utf16"
)

var (
	jsonSamples = texts(`{"name": "a\"]b", "list": [1, -2.5e3, {"x": null}, []], "ok": true}`, `[ "marker", {}, [[0]] ]`)
	xmlSamples  = texts(
		`<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e "v>"><!ELEMENT r ANY>]><r k='>'><!-- <x> --><c/>t<d><![CDATA[<]]></d></r>`,
		`<doc id="1"><marker>&amp;</marker><?pi <?></doc>`)
	regexSamples = texts(`^(a|b\()+[^)\]x]{2,3}(?:c(d))*$`, `\p{L}(?=marker)[[:alpha:]]+?`)
	tlvSamples   = [][]byte{
		[]byte("REC1" + "\x01\x00\x03abc" + "\x02\x00\x05hello" + "\x07\x00\x06marker" + "\x03\x00\x02\xff\xff"),
		[]byte("REC1" + "\x04\x00\x04wxyz" + "\x05\x00\x01q" + "\x06\x00\x08\x09\x00\x05inner"),
	}
)

// balanced reports whether the brackets nest properly once the opaque parts are taken out.
func balanced(opaque string) func([]byte) bool {
	pattern := regexp.MustCompile(opaque)
	return func(text []byte) bool {
		var open []byte
		for _, b := range pattern.ReplaceAll(text, nil) {
			if closer, opens := map[byte]byte{'(': ')', '[': ']', '{': '}'}[b]; opens {
				open = append(open, closer)
			} else if b == ')' || b == ']' || b == '}' || b == '"' {
				if len(open) == 0 || open[len(open)-1] != b {
					return false
				}
				open = open[:len(open)-1]
			}
		}
		return len(open) == 0
	}
}

func TestJSON(t *testing.T) {
	b := newBench(t, "json")
	b.survive(jsonSamples)
	payloads := b.payloads(jsonSamples, 8)
	b.expect(payloads, 1, "balanced", balanced(`(?s)"([^"\\]|\\.)*"`))
	b.expect(payloads, 0.75, "valid", json.Valid)
	b.expect(payloads, 0, "uses a token as a key", contains(`"keyword":`))
	b.expect(payloads, 0, "nests deeply", regexp.MustCompile(`\[{200}`).Match)
	b.expect(payloads, 0, "crosses inputs", regexp.MustCompile(`"name":.*"marker"`).Match)
}

func TestXML(t *testing.T) {
	b := newBench(t, "xml")
	b.survive(append(xmlSamples, []byte("\xff\xfe<\x00a\x00>\x00\x3d\xd8\x00\xde<\x00/\x00a\x00>\x00")))
	payloads := b.payloads(xmlSamples, 4)
	b.expect(payloads, 0.02, "in UTF-16", func(payload []byte) bool { return !bytes.Equal(narrow(payload), payload) })
	for i := range payloads {
		payloads[i] = narrow(payloads[i])
	}
	b.expect(payloads, 1, "tags match", tagsMatch)
	b.expect(payloads, 0.6, "well-formed", isWellFormed)
	b.expect(payloads, 0, "nests entities", regexp.MustCompile(`(?s)<!ENTITY e1 "&e0;&e0;.*<!ENTITY a "&e.*&a;`).Match)
	b.expect(payloads, 0, "names an element after a token", regexp.MustCompile(`(?s)<keyword.*</keyword>`).Match)
	b.expect(payloads, 0, "crosses inputs", regexp.MustCompile(`<r k=.*<marker>`).Match)
}

func narrow(text []byte) []byte {
	order, wide := map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian}[string(text[:2])]
	if !wide {
		return text
	}
	var units []uint16
	for unit := range slices.Chunk(text[2:], 2) {
		units = append(units, order.Uint16(unit))
	}
	return []byte(string(utf16.Decode(units)))
}

var markup = regexp.MustCompile(`(?s)<!--.*?-->|<!\[.*?]]>|<\?.*?\?>|<!(?:"[^"]*"|'[^']*'|[^>\[])*|` +
	`<(/?)([^ \t\r\n/>]+)(?:"[^"]*"|'[^']*'|[^>])*?(/?)>`)

func tagsMatch(text []byte) bool {
	var open []string
	for _, tag := range markup.FindAllStringSubmatch(string(text), -1) {
		switch closes, name, empty := tag[1] != "", tag[2], tag[3] != ""; {
		case name == "" || empty:
		case !closes:
			open = append(open, name)
		case len(open) == 0 || open[len(open)-1] != name:
			return false
		default:
			open = open[:len(open)-1]
		}
	}
	return len(open) == 0
}

func isWellFormed(text []byte) bool {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Entity = map[string]string{"a": "", "b": ""}
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for {
		if _, err := decoder.Token(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

func TestRegex(t *testing.T) {
	b := newBench(t, "regex")
	b.survive(regexSamples)
	payloads := b.payloads(regexSamples, 4)
	class := `\[([^\[\]\\]|\\.)*]`
	for range 8 { // classes nest
		class = `\[([^\[\]\\]|\\.|` + class + `)*]`
	}
	b.expect(payloads, 1, "balanced", balanced(`\\.|[{}]|`+class))
	b.expect(payloads, 0.15, "valid even in Go's small dialect", func(payload []byte) bool {
		_, err := regexp.Compile(string(bytes.ReplaceAll(payload, []byte("(?="), []byte("(?:"))))
		return err == nil
	})
	b.expect(payloads, 0, "backtracks badly", regexp.MustCompile(`\+\)\+\$|\*\)\*b`).Match)
	b.expect(payloads, 0, "edits a class", regexp.MustCompile(`\[\^\)\\]x[^\]]+]`).Match)
	b.expect(payloads, 0, "crosses inputs", regexp.MustCompile(`\{2,3}.*marker`).Match)
}

func TestTLV(t *testing.T) {
	b := newBench(t, "tlv")
	b.survive(tlvSamples)
	payloads := b.payloads(tlvSamples, 1)
	isWhole := func(payload []byte) bool {
		rest, ok := bytes.CutPrefix(payload, []byte("REC1"))
		for len(rest) >= 3 && 3+int(binary.BigEndian.Uint16(rest[1:])) <= len(rest) {
			rest = rest[3+int(binary.BigEndian.Uint16(rest[1:])):]
		}
		return ok && len(rest) == 0
	}
	whole := slices.DeleteFunc(slices.Clone(payloads), func(payload []byte) bool { return !isWhole(payload) })
	b.expect(payloads, 0.85, "lengths are right", isWhole)
	b.expect(payloads, 0.05, "a length lies", func(payload []byte) bool { return !isWhole(payload) })
	b.expect(whole, 0, "duplicates", contains("\x02\x00\x05hello\x02\x00\x05hello"))
	b.expect(whole, 0, "drops", contains("abc\x07\x00\x06marker"))
	b.expect(whole, 0, "nests", contains("\x00\x08\x02\x00\x05hello"))
	b.expect(whole, 0, "resizes an inner value", func(payload []byte) bool {
		_, outer, _ := bytes.Cut(payload, []byte("q\x06\x00"))
		return len(outer) > 4 && outer[1] == 9 && outer[3] != 5 && outer[0] == outer[3]+3
	})
	b.expect(whole, 0, "crosses inputs", contains("hello\x04\x00\x04wxyz"))

	little := []byte("\x01\x00\x02\x00\x00\x00ab" + "\x02\x00\x03\x00\x00\x00cde" + "\x03\x00\x01\x00\x00\x00f")
	b.expect(b.payloads([][]byte{little}, 1), 0, "infers another shape", contains("\x02\x00\x02\x00\x00\x00cd\x03"))
}
