package sanitizer

import "regexp"

// Newer sanitizers say "before" and "after" for "to the left of" and "to the right of".
const located = `is located (\d+) bytes (to the left of|before|to the right of|after|inside of) `

var (
	heapBlock   = regexp.MustCompile(located + `()(\d+)-byte region`)
	globalBlock = regexp.MustCompile(located + `global variable '(.*?)' defined in .* of size (\d+)`)
	localBlock  = regexp.MustCompile(`\[(\d+), (\d+)\) '(.*?)'.* <== Memory access at offset (\d+)`)
	// A long overrun of one variable is said to underflow the next.
	beforeLocal = regexp.MustCompile(`\[(\d+), (\d+)\) '(.*?)'.*\n.* <== Memory access at offset (\d+) partially underflows`)
)

// blockOf finds the object that a report places the faulty address at.
func blockOf(text string) *Block {
	m := beforeLocal.FindStringSubmatch(text)
	if m == nil || m[2] != m[4] {
		m = localBlock.FindStringSubmatch(text)
	}
	if m != nil {
		start := number(m[1])
		return &Block{Local, m[3], number(m[2]) - start, number(m[4]) - start}
	}
	if m := heapBlock.FindStringSubmatch(text); m != nil {
		return relative(Heap, m)
	}
	// An address between two globals is described from both, and overruns are the commoner.
	var found *Block
	for _, m := range globalBlock.FindAllStringSubmatch(text, -1) {
		if block := relative(Global, m); found == nil || block.Offset >= 0 {
			found = block
		}
	}
	return found
}

func relative(region Region, m []string) *Block {
	block := &Block{region, m[3], number(m[4]), number(m[1])}
	switch m[2] {
	case "to the left of", "before":
		block.Offset = -block.Offset
	case "to the right of", "after":
		block.Offset += block.Size
	}
	return block
}
