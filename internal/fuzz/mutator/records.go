package mutator

import (
	"bytes"
	"slices"
)

const (
	maxPreamble = 8 // bytes of magic number and version before the first record
	// With so many shapes to try, shorter chains end at the right byte by chance.
	minRecords = 3
)

// recordShape is one way to write type, length and value. formats/tlv.c tries the same ones.
type recordShape struct {
	typeSize, lengthSize int
	bigEndian            bool
}

var recordShapes = []recordShape{
	{1, 1, true}, {1, 2, true}, {1, 2, false}, {2, 2, true}, {2, 2, false}, {1, 4, true}, {1, 4, false},
	{2, 4, true}, {2, 4, false}, {4, 4, true}, {4, 4, false},
}

// isRecords reports whether the payload is binary, and a chain of records up to its last byte.
func isRecords(payload []byte) bool {
	if !bytes.ContainsFunc(payload, func(r rune) bool { return r < '\t' }) {
		return false
	}
	for start := range min(maxPreamble+1, len(payload)) {
		if slices.ContainsFunc(recordShapes, func(s recordShape) bool { return s.covers(payload[start:]) }) {
			return true
		}
	}
	return false
}

// covers wants most records to hold something, since any run of zeros is a chain of empty ones.
// One-byte lengths fit any bytes and end right too often, so there it also wants few types.
func (s recordShape) covers(data []byte) bool {
	header := s.typeSize + s.lengthSize
	filled, empty := 0, 0
	types := map[string]bool{}
	for len(data) >= header {
		length := s.length(data[s.typeSize:header])
		if length > len(data)-header {
			return false
		}
		if length == 0 {
			empty++
		} else {
			filled++
		}
		types[string(data[:s.typeSize])] = true
		data = data[header+length:]
	}
	const fewTypes = 16
	return len(data) == 0 && filled >= minRecords && filled > empty && (s.lengthSize > 1 || len(types) <= fewTypes)
}

func (s recordShape) length(field []byte) (length int) {
	for i := range field {
		if !s.bigEndian {
			i = len(field) - 1 - i
		}
		length = length<<8 | int(field[i])
	}
	return length
}
