package api

import (
	"fmt"
	"hash/fnv"
	"strings"
)

// fingerprint hashes a definition's syntax tree, less what depends on where it stands.
func fingerprint(definition *node) string {
	sum := fnv.New64a()
	var text []byte
	var walk func(n *node)
	walk = func(n *node) {
		text = append(append(text[:0], n.kind...), n.name...)
		// A literal that a macro made up, as __LINE__ does, is spelled in no file of the project.
		if madeUp := n.spelled.file == "" && n.spelled.line != 0; !madeUp {
			text = append(text, n.value...)
		}
		if n.declarationDetail != nil && !strings.Contains(n.typ, " at /") { // an unnamed type is called after its place
			text = append(text, n.typ...)
		}
		sum.Write(append(text, '('))
		for _, child := range n.inner {
			if !strings.HasSuffix(child.kind, "Comment") {
				walk(child)
			}
		}
		sum.Write([]byte{')'})
	}
	walk(definition)
	return fmt.Sprintf("%016x", sum.Sum64())
}
