package dashboard

import (
	"fmt"
	"html/template"
	"strings"
)

// codeLine is a numbered line of source.
type codeLine struct {
	Number int
	Code   template.HTML
	Marked bool
}

func listing(source string) (lines []codeLine) {
	for number, code := range highlight(source, 1) {
		lines = append(lines, codeLine{Number: number, Code: code})
	}
	return lines
}

// diffLine is a line of a unified diff.
type diffLine struct{ Class, Text string }

func diffLines(diff string) (lines []diffLine) {
	for line := range strings.Lines(diff) {
		class := ""
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "@@"):
			class = "hunk"
		case line[0] == '+':
			class = "added"
		case line[0] == '-':
			class = "removed"
		}
		lines = append(lines, diffLine{class, strings.TrimRight(line, "\r\n")})
	}
	return lines
}

const (
	hexWidth = 16
	maxHex   = 2048 // bytes shown; the download has the rest
)

// hexDump is the start of some bytes.
type hexDump struct {
	Rows       []hexRow
	Size, More int
}

type hexRow struct{ Offset, Hex, Text string }

func newHexDump(data []byte) hexDump {
	dump := hexDump{Size: len(data), More: max(0, len(data)-maxHex)}
	for offset := 0; offset < min(len(data), maxHex); offset += hexWidth {
		row := data[offset:min(len(data), offset+hexWidth)]
		text := make([]byte, len(row))
		for i, b := range row {
			if text[i] = b; b < ' ' || b > '~' {
				text[i] = '.'
			}
		}
		dump.Rows = append(dump.Rows, hexRow{fmt.Sprintf("%04x", offset), fmt.Sprintf("%-*s", 3*hexWidth-1, fmt.Sprintf("% x", row)), string(text)})
	}
	return dump
}
