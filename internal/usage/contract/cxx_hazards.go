package contract

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/library/api"
)

var (
	privateScope = regexp.MustCompile(`(?i)(^|::)(details?|internal|impl|priv|private)::`)
	saysInternal = regexp.MustCompile(`(?i)^\W*(for )?internal( use)?( only)?\W*$`)
	iterating    = vocabulary(`iterator iter`)
	lowOperator  = regexp.MustCompile(`::operator ?(\+\+|--|->|\*|&|new|delete|,|")`)
)

// implementationDetail: C++ headers must show much that is not meant for users, or that is only
// safe beside a check which no rule can write.
func (in *inference) implementationDetail(f *Function) {
	for _, class := range append(f.Takes(), f.Result.Object, f.Class) {
		switch name := api.Unqualified(class); {
		case class == "":
		case split(class).has(iterating):
			f.forbid("%s is only valid inside its range", name)
		case privateScope.MatchString(class):
			f.forbid("%s is internal", name)
		case class == f.Class && slices.ContainsFunc(in.basesOf(class), func(base string) bool { return strings.HasPrefix(base, "std::") && split(base).has(thrown) }):
			f.forbid("it belongs to the handling of errors")
		}
	}
	switch {
	case privateScope.MatchString(f.Name) || saysInternal.MatchString(f.facts.Comment):
		f.forbid("it is marked as internal")
	case (f.words == "begin" || f.words == "end") && f.Result.Type.Base != api.Void && f.Result.Type.Base != api.Bool:
		f.forbid("its iterator is only valid inside its range")
	case lowOperator.MatchString(f.Name):
		f.forbid("its operator takes for granted that there is something to refer to")
	case f.Class != "" && f.Form == api.Free && in.mentions(f.Name) == 0 && f.Result.Object == "" && in.hasUsage() && in.isCalled(f, ""):
		f.forbid("only the library itself uses it")
	case f.Class != "" && f.Form != api.Free && in.isHelper(f.Class, f.Changes):
		f.forbid("only the library itself uses a %s", api.Unqualified(f.Class))
	}
}

var thrown = vocabulary(`exception error argument range`)

func (in *inference) hasUsage() bool { return len(in.index.Usage.Orders) > 0 }

// isCalled reports whether the library calls f from outside a class.
func (in *inference) isCalled(f *Function, outside string) bool {
	graph := in.index.Definitions
	return slices.ContainsFunc(graph, func(d api.Definition) bool {
		return !strings.HasPrefix(d.Name, outside+"::") && slices.ContainsFunc(d.Calls, func(i int) bool { return graph[i].Symbol == f.Symbol })
	})
}

// isHelper reports whether a class is used by the library, but by no test, example or other public function.
// Lending it as const only invites callers to look at it.
func (in *inference) isHelper(class string, changing bool) bool {
	return in.hasUsage() && in.mentions(class) == 0 &&
		!slices.ContainsFunc(in.Functions, func(f *Function) bool {
			return f.Class != class && (f.Result.Object == class && (!f.Result.Type.Const || !changing) || slices.ContainsFunc(f.Takes(), func(taken string) bool { return in.IsA(class, taken) && taken != f.Class }) || in.IsA(f.Class, class) && in.mentions(f.Class) > 0)
		}) &&
		slices.ContainsFunc(in.Functions, func(f *Function) bool {
			return f.Class == class && f.Form == api.Method && !f.Parses && in.isCalled(f, class)
		})
}

// callbackInterface: the virtual methods of a class that the library is given but never gives are
// for the library to call, in its own order. If some are pure, the harness supplies them.
func (in *inference) callbackInterface(f *Function) {
	switch {
	case f.Form == api.Method && f.facts.Virtual && !f.Params[0].Type.Const && !f.Parses && in.isInterface(f.Class):
		f.forbid("it is for the library to call")
	case f.Form == api.Constructor && in.canSupply(f.Class):
		in.Object(f.Class).Class.Supplied = in.record(f.Class).Pure
	}
}

func (in *inference) isInterface(class string) bool {
	given := slices.ContainsFunc(in.Functions, func(g *Function) bool {
		return !in.IsA(g.Class, class) && slices.ContainsFunc(g.Params, func(p Param) bool { return p.Object == class && !p.Type.Const })
	})
	return given && !slices.ContainsFunc(in.basesOf(class), in.isClass) &&
		!slices.ContainsFunc(in.Functions, func(g *Function) bool { return g.Form != api.Constructor && g.Result.Object == class })
}

// canSupply reports whether a class is an interface whose pure methods need compute nothing.
func (in *inference) canSupply(class string) bool {
	pure := in.record(class).Pure
	return len(pure) > 0 && !in.record(class).Sealed && in.isInterface(class) && !slices.ContainsFunc(pure, func(m api.Function) bool {
		return m.Result.Pointers > 0 || m.Result.Reference || m.Result.Base != api.Void && m.Result.Base != api.Bool
	})
}

// sameCall: an override is reached through its base, and a short const overload adds nothing to its twin.
func (in *inference) sameCall(f *Function) {
	const short = 4
	if f.Form != api.Method {
		return
	}
	for _, g := range in.Functions {
		if g == f || g.Form != api.Method || api.Unqualified(g.Name) != api.Unqualified(f.Name) ||
			!slices.EqualFunc(f.Params[1:], g.Params[1:], func(a, b Param) bool { return a.Type.Spelling == b.Type.Spelling }) {
			continue
		}
		switch {
		case g.Class != f.Class && g.facts.Virtual && in.IsA(f.Class, g.Class):
			f.forbid("it is called as %s", g.Name)
			g.Changes, g.Frees, g.Lines = g.Changes || f.Changes, g.Frees || f.Frees && !g.Result.Loose, max(g.Lines, f.Lines)
		case g.Class == f.Class && f.Params[0].Type.Const && g.Obstacle() == "" && (in.definition(f).Lines() <= short || in.reaches(g, f)):
			f.forbid("its overload that is not const does the same")
		}
	}
}

// twinArgument: an object that a call is given while it changes another of its class must not be
// that one, nor a part of it.
func (in *inference) twinArgument(f *Function) {
	first := f.Param(Handle)
	for i := range f.Params {
		p := &f.Params[i]
		if !f.Changes || p.Kind != Handle || p == first || p.Object != first.Object || p.From != "" || in.record(p.Object).Trivial {
			continue
		}
		if p.Type.Const && in.canMake(p.Object, 1) {
			p.From = Copy
		} else if in.canMake(p.Object, 0) {
			p.From = Scratch
		}
	}
}

// keptArgument: an object that a call links in or takes out must be in the right place before.
func (in *inference) keptArgument(f *Function) {
	if f.Form != api.Method {
		return
	}
	last := -1
	for i, p := range f.Params[1:] {
		if p.Kind == Handle && (p.is(api.Stored) || f.words.has(placing) && p.Type.Pointers == 1) && !f.words.has(removing) {
			last = i + 1
		}
	}
	for i := 1; i < len(f.Params); i++ {
		p := &f.Params[i]
		if p.Kind != Handle {
			continue
		}
		class, mutable := in.record(p.Object), !p.Type.Const && p.Type.Pointers == 1
		switch {
		case class.Sealed && mutable && f.Changes && i == last:
			p.From, p.Nullable = Loose, false
		case class.Sealed && mutable && f.Changes:
			p.From, p.Of, p.Nullable = Child, in.firstChild(f.Class, p.Object), false
			if p.Of == "" {
				f.forbid("%s must be a part of its object", p.Name)
			}
		case class.Sealed || class.Trivial:
		case mutable && saysTaken.MatchString(f.facts.Comment) && in.canMake(p.Object, 0):
			p.From, p.Transfer, p.Nullable = Scratch, Taken, false
		case mutable && (p.is(api.Freed) || !f.Result.Loose && !f.Params[0].Type.Const && (p.is(api.Stored) || f.words.has(placing))):
			f.forbid("nothing says who owns %s afterwards", p.Name)
		}
	}
}

var firstPart = vocabulary(`first\schild front`)

// firstChild finds the method that gives a class's first part of another class.
func (in *inference) firstChild(class, part string) string {
	getter := find(in.Functions, func(g *Function) bool {
		return g.Form == api.Method && in.IsA(class, g.Class) && len(g.Params) == 1 && g.words.has(firstPart) && !g.Result.Type.Const &&
			g.Result.Type.Pointers == 1 && in.IsA(g.Result.Object, part)
	})
	if getter == nil {
		return ""
	}
	return getter.ID
}

// canMake reports whether a class has a default constructor or, with one copied object, a copy constructor.
func (in *inference) canMake(class string, copied int) bool {
	return slices.ContainsFunc(in.With(Create, class), func(c *Function) bool {
		needed := slices.DeleteFunc(slices.Clone(c.Params), func(p Param) bool { return p.Optional })
		return c.Form == api.Constructor && !in.record(class).Abstract && !in.record(class).Sealed && len(needed) == copied && (copied == 0 || needed[0].Type.Name == class && needed[0].Type.Reference)
	})
}
