package contract

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/library/api"
)

var complaining = vocabulary(`error warning warn abort fatal panic`)

// notACall: functions that are no part of ordinary use, or that no harness could call correctly.
func (in *inference) notACall(f *Function) {
	switch {
	case f.facts.NoReturn || f.Result.Type.Name == "jmp_buf" || f.words.has(complaining) && f.Param(Text) != nil && f.Result.Type.Spelling == "void":
		f.forbid("it belongs to the handling of errors")
	case f.Role != Destroy && in.isCallback(f):
		f.forbid("it is meant to be passed as a callback")
	case f.facts.Variadic:
		f.forbid("its variable arguments have no types")
	case f.facts.Deprecated && f.Role != Destroy:
		f.forbid("it is deprecated")
	case strings.HasPrefix(f.Name, "_") && f.Role != Destroy || f.Name == "main" || !f.CXX && privateScope.MatchString(f.Name):
		f.forbid("its name marks it as internal")
	}
}

// isCallback reports whether a function has the very signature, and no short one, that some parameter asks for.
func (in *inference) isCallback(f *Function) bool {
	const distinctive = 4
	same := func(a, b api.Param) bool { return a.Type.Name == b.Type.Name && a.Type.Pointers == b.Type.Pointers }
	return len(f.Params) >= distinctive && slices.ContainsFunc(in.Functions, func(g *Function) bool {
		return slices.ContainsFunc(g.Params, func(p Param) bool {
			return p.Type.Signature != nil && slices.EqualFunc(p.Type.Signature.Params, f.facts.Params, same)
		})
	})
}

var globalChange = vocabulary(`set init initiali[sz]e setup end cleanup shutdown finali[sz]e register define install enable disable reset`)

// globalState: what one input changed for good would make the next one's crash impossible to repeat.
func (in *inference) globalState(f *Function) {
	if f.Role == Setup {
		return
	}
	changesGlobal := slices.ContainsFunc(f.Params, func(p Param) bool {
		return p.Kind == Choice && p.Object != "" && p.is(api.Written) || f.Object == "" && p.is(api.StoredGlobally) && !f.Parses
	})
	fillsBlock := f.Param(Block) != nil && f.Param(Block).is(api.Written)
	if changesGlobal || f.Object == "" && f.words.has(globalChange) && f.Param(Out, Output) == nil && !fillsBlock {
		f.forbid("it changes the state of the whole library")
	}
}

var outside = oneOf("system", "popen", "fork", "execv", "execve", "execvp", "execl", "execlp", "socket", "connect", "getaddrinfo",
	"dlopen", "mkdir", "rmdir", "rename", "chdir", "chmod", "kill", "sleep", "getchar", "scanf")

// outsideWorld: it would act on the machine, wait for it, or end the process.
func (in *inference) outsideWorld(f *Function) {
	const near = 4 // far down the graph, such calls are mostly behind options
	for _, d := range in.reach[f][:min(len(in.reach[f]), near)] {
		if i := slices.IndexFunc(d.External, outside); i >= 0 && f.Role != Destroy {
			f.forbid("it calls %s", d.External[i])
		}
	}
	if !f.Parses && f.Role == Use && slices.Contains(in.definition(f).External, "exit") {
		f.forbid("it calls exit")
	}
}

var (
	counting = vocabulary(`incref ref retain addref acquire`)
	owning   = vocabulary(`free own owns owner ownership`)
	winding  = vocabulary(`close fini`) // which may only end a piece of work
)

func closes(name string) bool { return api.Frees(name) || strings.HasSuffix(name, "close") }

// lifetime: it frees, revives or sets up again what the harness is keeping track of.
func (in *inference) lifetime(f *Function) {
	first := f.Param(Handle)
	switch {
	case f.Role == Destroy || f.Role == Setup || f.Role == Drive && f.words.has(completing) && !first.is(api.Freed):
	case f.words.has(dismantling) && (!f.words.has(winding) || in.calls(f, closes)) || f.words.has(allocating) && f.Role != Create && f.Result.Type.Base == api.Void:
		f.forbid("it only manages memory")
	case first == nil:
	case slices.ContainsFunc(f.Params, func(p Param) bool { return p.Kind == Choice && split(p.Values[0]).has(owning) }):
		f.forbid("it changes who frees what")
	case len(f.Params) == 1 && (f.words.has(counting) || strings.HasSuffix(string(f.words), " get") && f.Changes && f.facts.Returns.Argument):
		f.forbid("it only counts references")
	case len(f.Params) == 1 && f.Result.Type.Spelling == "void" && (f.words.has(detaching) || strings.HasSuffix(string(f.words), " remove") && !f.Frees):
		f.forbid("it leaves %s without an owner", first.Name)
	case f.Role != Create && first.is(api.Freed) && !first.Type.Const && !first.IsTaken():
		f.forbid("it may free %s", first.Name)
	case f.Role == Use && (first.is(api.Cleared) && !f.words.has(resetting) || f.words.has(initializing) && f.Changes || in.remakes(f, first)):
		f.forbid("it sets up %s a second time", first.Name)
	}
}

// remakes reports whether a function parses into an object much as a constructor has done already.
func (in *inference) remakes(f *Function, object *Param) bool {
	return f.Parses && f.words.has(creating) && f.Gives() == "" && object.is(api.Written) && slices.ContainsFunc(in.With(Create, object.Object), func(c *Function) bool {
		return c.Parses && 2*c.Lines > f.Lines && 2*f.Lines > c.Lines
	})
}

var (
	referring = vocabulary(`reference ref alias view`)
	erasing   = vocabulary(`remove delete del erase`)
)

// aliasing: it ties two objects together in a way that their types do not show.
func (in *inference) aliasing(f *Function) {
	first := f.Param(Handle)
	for i := range f.Params {
		p := &f.Params[i]
		if p.Kind != Handle || f.Role == Destroy {
			continue
		}
		twin := p != first && p.Object == first.Object
		switch {
		case in.Object(p.Object).InPlace > 1 && !p.Type.Const && p.is(api.Written):
			f.forbid("it overwrites %s, whose contents would be lost", p.Name)
		case (twin || f.Gives() == p.Object) && (f.words.has(referring) || p.Type.Const && p.is(api.Stored|api.Copied) && f.Result.Ownership != Borrowed):
			f.forbid("what it makes shares memory with %s", p.Name)
		case twin && f.Changes && slices.ContainsFunc(f.Params[i+1:], func(q Param) bool { return q.Kind == Handle && q.Object == p.Object }),
			p != first && f.words.has(erasing) && p.is(api.Freed),
			twin && !p.IsTaken() && p.is(api.Written) && f.facts.Returns.Argument && !p.Type.Const,
			twin && p.IsTaken() && !p.is(api.Stored) && slices.ContainsFunc(f.Params[i+1:], func(q Param) bool { return q.IsTaken() }):
			f.forbid("%s must be a part of %s", p.Name, first.Name)
		}
	}
}

// assertion: the function asserts something that a harness cannot see. A setter may only be asserting that it comes first.
func (in *inference) assertion(f *Function) {
	for _, p := range f.Params {
		switch {
		case p.Kind == Number && p.is(api.Asserted):
			f.forbid("it asserts something about %s", p.Name)
		case p.Kind == Handle && p.is(api.StateAsserted) && f.Role == Configure:
			f.Once = true
		case p.Kind == Handle && p.is(api.StateAsserted) && p.Test == nil && (f.Role == Use || f.Role == Step):
			f.forbid("it asserts something about the state of %s", p.Name)
		}
	}
}

var (
	saysUndefined = regexp.MustCompile(`(?i)undefined behaviou?r|behaviou?r is undefined|(may|might|will) crash|internal use only|do not (call|use) this`)
	saysCallback  = regexp.MustCompile(`(?i)\bcalled (only )?(from )?(within|inside|during|from) (a |an |the )?(\w+ )?(handler|call-?back)`)
)

// statedPrecondition: its comment warns of what a harness could not avoid.
func (in *inference) statedPrecondition(f *Function) {
	if f.Role != Use && f.Role != Configure && f.Role != Step {
		return
	}
	if saysUndefined.MatchString(f.facts.Comment) {
		f.forbid("its comment sets a condition: %q", saysUndefined.FindString(f.facts.Comment))
	} else if saysCallback.MatchString(f.facts.Comment) && f.Changes && !f.words.has(getting) && f.Role == Use {
		f.forbid("it is meant to be called from a callback")
	}
}
