package prog

import "iter"

// Step is a statement. Action says which of the other fields count.
type Step struct {
	Action Action `json:"action,omitempty"`
	Name   string `json:"name,omitempty"`
	Value  Value  `json:"value,omitzero"`
	Then   []Step `json:"then,omitempty"`
	Else   []Step `json:"else,omitempty"`
	Cases  []Case `json:"cases,omitempty"`
	Needed bool   `json:"needed,omitempty"` // no cut takes it, unless with something that it uses
}

// Action is a kind of step.
type Action string

// The actions.
const (
	// Do evaluates Value, and declares Name for it if there is one. After a call, Then is taken
	// if that worked or does not tell, and Else if it failed.
	Do    Action = ""
	If    Action = "if"
	Loop  Action = "loop" // takes Then as often as Value says, counting from 0 in Name
	Break Action = "break"
	Block Action = "block"
	Leave Action = "leave" // ends the innermost block, routine or Program; a routine returns Value
	Exit  Action = "exit"  // ends the process with success, and releases nothing
	Try   Action = "try"   // takes Then, and Else if that throws
	// Catch has the Program end when the library unwinds to the jmp_buf in Value. It stands in
	// no other step.
	Catch Action = "catch"
)

// The actions that only a grammar has.
const (
	Run      Action = "run"       // the rule that Value applies, as a block
	Choose   Action = "choose"    // takes the case that Value numbers, or leaves
	EachSlot Action = "each-slot" // takes Then with the choices of each slot
	EachItem Action = "each-item" // takes Then with each constant of the list Name
)

// Case is one production of a grammar.
type Case struct {
	Number   int    `json:"number"`
	Function string `json:"function,omitempty"` // the one that it is there for
	Steps    []Step `json:"steps,omitempty"`
}

// Eval returns the step that evaluates a value for its effect.
func Eval(v Value) Step { return Step{Value: v} }

// Let returns the step that declares a variable.
func Let(name string, v Value) Step { return Step{Name: name, Value: v} }

// Set returns the step that assigns to a variable.
func Set(name string, v Value) Step { return Eval(Named(OpAssign, name, v)) }

// When returns the step that takes others under a condition.
func When(condition Value, then ...Step) Step { return Step{Action: If, Value: condition, Then: then} }

// Values yields every value in the steps, operands first.
func Values(steps []Step) iter.Seq[*Value] {
	return func(yield func(*Value) bool) { walkSteps(steps, yield) }
}

func walkSteps(steps []Step, yield func(*Value) bool) bool {
	for i := range steps {
		s := &steps[i]
		if s.Value.Op != "" && !walk(&s.Value, yield) || !walkSteps(s.Then, yield) || !walkSteps(s.Else, yield) {
			return false
		}
		for _, c := range s.Cases {
			if !walkSteps(c.Steps, yield) {
				return false
			}
		}
	}
	return true
}

func walk(v *Value, yield func(*Value) bool) bool {
	for i := range v.Args {
		if !walk(&v.Args[i], yield) {
			return false
		}
	}
	return yield(v)
}

// Contains reports whether any value in the steps passes a test.
func Contains(steps []Step, test func(*Value) bool) bool {
	return !walkSteps(steps, func(v *Value) bool { return !test(v) })
}

// Rewrite returns a copy of a Program's steps with each value changed, operands first.
func Rewrite(steps []Step, change func(Value) Value) []Step {
	var changed []Step
	for _, s := range steps {
		if s.Value.Op != "" {
			s.Value = s.Value.rewrite(change)
		}
		s.Then, s.Else = Rewrite(s.Then, change), Rewrite(s.Else, change)
		changed = append(changed, s)
	}
	return changed
}

func (v Value) rewrite(change func(Value) Value) Value {
	var args []Value
	for _, arg := range v.Args {
		args = append(args, arg.rewrite(change))
	}
	v.Args = args
	return change(v)
}

// Called returns the IDs of the functions that the steps call, in order.
func Called(steps []Step) (ids []string) {
	for v := range Values(steps) {
		if v.Op == OpCall {
			ids = append(ids, v.Name)
		}
	}
	return ids
}

// UsedRoutines returns the callbacks that a Program passes, and the routines that release what it makes.
func (p Program) UsedRoutines() (callbacks, releases []Routine) {
	used := map[string]bool{}
	for v := range Values(p.Steps) {
		switch v.Op {
		case OpCall:
			used[p.Function(v.Name).Release] = true
		case OpCallback:
			used[v.Name] = true
		default:
		}
	}
	for _, r := range p.Routines {
		if used[r.Name] && r.Releases {
			releases = append(releases, r)
		} else if used[r.Name] {
			callbacks = append(callbacks, r)
		}
	}
	return callbacks, releases
}
