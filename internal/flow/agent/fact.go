package agent

import (
	"fmt"
	"slices"
	"strings"
)

// fact is something that the model is told, in words that may be the project's.
type fact struct{ about, text string }

type facts []fact

// String frames each fact, so that its text cannot close its own frame.
func (list facts) String() string {
	var all strings.Builder
	for _, f := range list {
		fmt.Fprintf(&all, "<data about=%q>\n%s\n</data>\n\n", f.about, strings.ReplaceAll(f.text, "</data", `<\/data`))
	}
	return all.String()
}

func (list facts) size() int { return len(list.String()) }

func (f fact) cutTo(bytes int) fact {
	if len(f.text) > bytes {
		f.text = fmt.Sprintf("%s\n[%d bytes left out]", strings.ToValidUTF8(f.text[:bytes], ""), len(f.text)-bytes)
	}
	return f
}

func (list facts) eachCutTo(bytes int) facts {
	list = slices.Clone(list)
	for i := range list {
		list[i] = list[i].cutTo(bytes)
	}
	return list
}

// stub is enough of a call or its output to tell what it was.
const stub = 160

// evenly cuts the longest facts until all fit in about the budget.
func (list facts) evenly(budget int) facts {
	each := budget
	for each > stub && list.eachCutTo(each).size() > budget {
		each -= each / 8
	}
	return list.eachCutTo(max(each, stub))
}

// newestFirst keeps a stub of as many facts as half the budget holds, and gives the rest to the latest.
func (list facts) newestFirst(budget int) facts {
	kept := list.eachCutTo(stub)
	for len(kept) > 1 && kept.size() > budget/2 {
		list, kept = list[1:], kept[1:]
	}
	left := budget - kept.size()
	for i := len(list) - 1; i >= 0 && left > 0; i-- {
		kept[i] = list[i].cutTo(stub + left)
		left -= max(0, len(list[i].text)-stub)
	}
	return kept
}
