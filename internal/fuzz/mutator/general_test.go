package mutator

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"harrow/internal/usage/layout"
	"harrow/internal/usage/prog"
)

var plainSamples = texts("one two three, four=five\nsix seven eight nine ten", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")

func TestBytes(t *testing.T) {
	b := newBench(t, Bytes)
	b.survive(plainSamples)
	payloads := b.payloads(texts("width=640;height=480", strings.Repeat("\x7f\xff", 8)), 1)
	b.expect(payloads, 0.01, "draws from the dictionary", contains("keyword"))
	b.expect(payloads, 0, "changes a numeral", contains("width=65536;height=480"))
	b.expect(payloads, 0, "carries into the next byte", func(payload []byte) bool {
		rest := bytes.ReplaceAll(payload, []byte("\x7f\xff"), nil)
		return len(payload) == 16 && len(rest) == 2 && rest[0] == 0x80 && 0 < rest[1] && rest[1] < 32
	})
}

func TestEditsFallWithinTheLongestInput(t *testing.T) {
	b := newBench(t, Bytes)
	b.env = []string{"HARROW_MAX_LEN=16"}
	long := bytes.Repeat([]byte("abcdefgh"), 500)
	outputs := b.run(layout.Layout{}, slices.Repeat([]trial{{long, nil, 1 << 20, 1}}, 500))
	b.expect(outputs, 0.7, "changes the part that runs", func(output []byte) bool { return len(output) <= 16 && !bytes.Equal(output, long[:16]) })
}

func TestASecondPayloadIsMutatedApart(t *testing.T) {
	b, divided := newBench(t, Splice), testLayout
	divided.Grammar = &prog.Grammar{Program: prog.Program{Library: &prog.Library{Variables: []prog.Variable{{Name: prog.Second}}}}}
	mutate := func(payload string) (payloads [][]byte) {
		start := trial{divided.Seed([]byte(payload)), divided.Seed([]byte("other" + prog.Marker + "0123")), 1 << 20, 1}
		tight := trial{start.input, start.other, len(start.input) + 2, 1}
		for _, output := range b.run(divided, slices.Repeat([]trial{start, tight}, 1000)) {
			payloads = append(payloads, output[:len(output)-divided.TrailerSize()])
		}
		return payloads
	}
	b.expect(mutate("first"+prog.Marker+"4567"), 1, "keeps each part's bytes to it", regexp.MustCompile(`^[a-z]*`+prog.Marker+`\d*$`).Match)
	b.expect(mutate("first"), 0.01, "adds a second", regexp.MustCompile(`^first`+prog.Marker+`\d+$`).Match)
}

func TestTokens(t *testing.T) {
	b := newBench(t, Tokens)
	b.survive(plainSamples)
	payloads := b.payloads(plainSamples, 2)
	for _, token := range testTokens {
		b.expect(payloads, 0.3, fmt.Sprintf("holds %q", token), contains(string(token)))
	}
	b.expect(payloads, 0, "replaces a word", contains("one keyword three"))
	b.expect(payloads, 0, "overwrites the start", regexp.MustCompile(`^keywordHIJ`).Match)
}

func TestSplice(t *testing.T) {
	b := newBench(t, Splice)
	b.survive(plainSamples)
	payloads := b.payloads(texts("abcdefghijklmnopqrstuvwxyz", "0123456789-0123456789"), 1)
	b.expect(payloads, 1, "takes nothing but payloads", regexp.MustCompile(`^[-a-z0-9]*$`).Match)
	b.expect(payloads, 0.1, "cuts short", regexp.MustCompile(`^a[a-y]*$`).Match)
	b.expect(payloads, 0.1, "embeds a slice", regexp.MustCompile(`^a[a-z]*\d\d+[a-z]*z$|^0[-\d]*[a-z]{2,}[-\d]*9$`).Match)
	payloads = b.payloads(texts("head\x04ABCDtail, and some more to edit", "another input to take slices from"), 1)
	b.expect(payloads, 0, "shortens a field with its length", contains("head\x02ABtail"))
	b.expect(payloads, 0, "lengthens one", regexp.MustCompile(`(?s)^head\x05ABCD.tail,`).Match)
}

func TestCalls(t *testing.T) {
	b := newBench(t, Calls)
	b.survive(plainSamples)
	start := trial{slices.Concat([]byte("payload"), testTrailer), slices.Concat([]byte("other"), otherTrailer), 1 << 20, 1}
	long := start
	long.steps = 2000
	outputs := b.run(testLayout, append(slices.Repeat([]trial{start}, 3000), long))

	b.expect(outputs, 1, "asks only for enabled calls", func(output []byte) bool {
		_, trailer := testLayout.Split(output)
		slots := slices.Collect(slices.Chunk(trailer[testLayout.Options:], testLayout.SlotSize))
		return len(testLayout.Steps(output)) == len(slices.DeleteFunc(slots, func(slot []byte) bool { return slot[0] == 0 }))
	})
	for property, pattern := range map[string]string{
		"inserts":             `^first:ab last:\S* third:cd $`,
		"deletes":             `^third:cd $`,
		"swaps":               `^third:cd first:ab $`,
		"repeats":             `^first:ab first:ab third:cd $`,
		"changes an argument": `^first:[^a]b third:cd $`,
		"borrows calls":       `^first:ab last:gh first:ij $`,
		"fills every slot":    `^(\S+ ){6}$`,
	} {
		matches := regexp.MustCompile(pattern).MatchString
		b.expect(outputs, 0, property, func(output []byte) bool {
			var calls string
			for _, step := range testLayout.Steps(output) {
				calls += fmt.Sprintf("%s:%s ", step.Call.Function, step.Arguments)
			}
			return matches(calls)
		})
	}
	b.expect(outputs, 0, "borrows options", contains("payloadWXYZ\x01ab\x03cd"))

	ordered := testLayout
	ordered.Orders = [][]int{{3, 1, 3, 1, 3}}
	b.expect(b.run(ordered, slices.Repeat([]trial{start}, 3000)), 0.001, "follows the project's orders", func(output []byte) bool {
		var numbers []int
		for _, step := range ordered.Steps(output) {
			numbers = append(numbers, step.Call.Number)
		}
		return slices.Equal(numbers, ordered.Orders[0])
	})

	optionsOnly := layout.Layout{Version: layout.Slots, Options: 1}
	outputs = b.run(optionsOnly, slices.Repeat([]trial{{[]byte("payload\x00"), nil, 100, 1}}, 1000))
	b.expect(outputs, 0.5, "favours small values", func(output []byte) bool { return 0 < output[7] && output[7] < 32 })
}
