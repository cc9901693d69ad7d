package contract

import (
	"slices"
	"strings"

	"harrow/internal/library/api"
)

// kindTest: where one type holds values of several kinds, a function that is named as a method of arrays,
// say, or changes one, or asserts that it has one, is only given what the library's own test calls an array.
func (in *inference) kindTest(f *Function) {
	p := f.Param(Handle)
	if p == nil || f.Role != Use || f.Form != api.Free {
		return
	}
	tests := in.kindTests(p.Object)
	own, prefixed := strings.CutPrefix(string(f.words), strings.TrimSuffix(string(split(p.Object)), " t")+" ")
	named := slices.DeleteFunc(strings.Fields(own), func(word string) bool { return tests[word] == nil })
	switch {
	case slices.Contains(named, string(p.words)) && p.is(api.Written|api.StateAsserted):
		p.Test = tests[string(p.words)]
	case len(named) == 1 && (p.is(api.StateAsserted) || prefixed && strings.HasPrefix(own, named[0]+" ")):
		p.Test = tests[named[0]]
	}
}

var kindName = vocabulary(`type typeof kind`)

// kindTests returns the ways to ask for an object's kind, by the word for that kind.
func (in *inference) kindTests(object string) map[string]*Test {
	tests := map[string]*Test{}
	for _, f := range in.Functions {
		if len(f.Params) != 1 || f.Params[0].Kind != Handle || f.Object != object || f.Params[0].is(api.Written|api.StateAsserted) || f.Form != api.Free {
			continue
		}
		if name := strings.Fields(string(f.words)); len(name) > 1 && (name[len(name)-2] == "is" || name[len(name)-2] == "isa") {
			tests[name[len(name)-1]] = &Test{Function: f.Name}
		}
		for _, value := range in.enumerators(f.Result.Type) {
			if name := strings.Fields(string(split(value))); f.words.has(kindName) && len(name) > 0 && tests[name[len(name)-1]] == nil {
				tests[name[len(name)-1]] = &Test{f.Name, value}
			}
		}
	}
	return tests
}
