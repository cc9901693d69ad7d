package prog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var (
	boxType  = PointerTo("box")
	textType = Type{Spelling: "const char *", Class: Pointer, Target: "char", Const: true}
	boxParam = Param{Name: "b", Type: boxType}
	// boxes has a function for each way to make, use and order things.
	boxes = &Library{
		Functions: []Function{
			{ID: "parse", Params: []Param{{Name: "text", Type: textType}}, Result: boxType, Release: "destroy"},
			{ID: "init", Params: []Param{{Name: "b", Type: boxType, Passing: Filled}}, Release: "destroy"},
			{ID: "join", Params: []Param{boxParam, boxParam}},
			{ID: "open", Params: []Param{boxParam}},
			{ID: "shut", Params: []Param{boxParam}, Follows: [][]string{{"open"}}},
			{ID: "note", Params: []Param{{Name: "n", Type: Type{Spelling: "int", Class: Integer}}}},
		},
		Routines: []Routine{{Name: "destroy", Releases: true, Params: []Variable{{Name: "b", Type: boxType}}}},
	}
)

// anyProgram draws a sound Program in a straight line.
func anyProgram(t *rapid.T) Program {
	p := Program{Library: boxes}
	var made []Value
	for i := range rapid.IntRange(1, 25).Draw(t, "steps") {
		name := fmt.Sprint("v", i)
		some := func() Value { return rapid.SampledFrom(made).Draw(t, "box") }
		switch id := rapid.SampledFrom(boxes.Functions).Draw(t, "function").ID; {
		case id == "note":
			for range rapid.IntRange(1, 5).Draw(t, "times") {
				p.Steps = append(p.Steps, Eval(Named(OpCall, id, Int(int64(i%2)))))
			}
		case id == "init":
			p.Steps, made = append(p.Steps, Let(name, Value{Op: OpNew, Of: "box"}), Eval(Named(OpCall, id, Var(name)))), append(made, Var(name))
		case id == "parse" || len(made) == 0:
			text := Let(name+"_text", Make(OpText, Bytes(rapid.SliceOfN(rapid.ByteRange('a', 'f'), 1, 20).Draw(t, "text"))))
			p.Steps, made = append(p.Steps, text, Let(name, Named(OpCall, "parse", Var(text.Name)))), append(made, Var(name))
		case id == "join":
			p.Steps = append(p.Steps, Eval(Named(OpCall, id, some(), some())))
		case slices.Contains(Called(p.Steps), "open"):
			p.Steps = append(p.Steps, Eval(Named(OpCall, id, some())))
		default:
			p.Steps = append(p.Steps, Eval(Named(OpCall, "open", some())))
		}
	}
	return p
}

// mustBeSound fails if a Program of boxes uses one before it is made, or shuts before it opens.
func mustBeSound(t *rapid.T, p Program) {
	state, opened := map[string]string{}, false
	for _, s := range p.Steps {
		v := s.Value
		for _, arg := range v.Args {
			if want := map[string]string{"init": "blank", "parse": "text"}[v.Name]; arg.Op == OpVar && state[arg.Name] != want && (want != "" || state[arg.Name] != "box") {
				t.Fatalf("%s is given %s, which is %q, in %+v", v.Name, arg.Name, state[arg.Name], p.Steps)
			}
			if arg.Op == OpVar && state[arg.Name] == "" {
				t.Fatalf("%s is not declared in %+v", arg.Name, p.Steps)
			}
		}
		switch opened = opened || v.Name == "open"; {
		case v.Op == OpNew:
			state[s.Name] = "blank"
		case v.Op == OpText:
			state[s.Name] = "text"
		case v.Name == "init":
			state[v.Args[0].Name] = "box"
		case v.Name == "parse":
			state[s.Name] = "box"
		case v.Name == "shut" && !opened:
			t.Fatalf("nothing was opened in %+v", p.Steps)
		}
	}
}

func encoded(t *rapid.T, v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// pure applies a change, and fails if that touches the original.
func pure(t *rapid.T, p Program, change func(Program) Program) Program {
	before, changed := encoded(t, p), change(p)
	if !bytes.Equal(before, encoded(t, p)) {
		t.Fatal("the original has changed")
	}
	return changed
}

func TestMinimizeKeepsOnlyWhatACallNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProgram(t)
		wanted := rapid.SampledFrom(Called(p.Steps)).Draw(t, "wanted")
		holds := func(p Program) bool {
			mustBeSound(t, p)
			return slices.Contains(Called(p.Steps), wanted)
		}
		short := pure(t, p, func(p Program) Program { return Minimize(p, holds) })
		most := map[string]int{"parse": 1, "init": 1, "note": 1, "open": 2, "join": 3, "shut": 4}[wanted]
		if calls := Called(short.Steps); !holds(short) || len(calls) > most {
			t.Fatalf("%s needs at most %d calls, and got %v", wanted, most, calls)
		}
	})
}

func TestMinimizeLeavesNeededSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProgram(t)
		needed := Step{Value: Named(OpCall, "note", Int(7)), Needed: true}
		p.Steps = slices.Insert(p.Steps, rapid.IntRange(0, len(p.Steps)).Draw(t, "at"), needed)
		if got := Minimize(p, func(Program) bool { return true }).Steps; !reflect.DeepEqual(got, []Step{needed}) {
			t.Fatalf("got %+v", got)
		}
	})
}

func allBytes(p Program) (all []byte) {
	for v := range Values(p.Steps) {
		all = append(all, v.Data...)
	}
	return all
}

func TestShrinkKeepsOnlyTheByteThatCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProgram(t)
		want := allBytes(p)
		want = want[len(want)/2:][:min(1, len(want))]
		short := pure(t, p, func(p Program) Program {
			return Shrink(p, func(p Program) bool { return bytes.Contains(allBytes(p), want) })
		})
		if !bytes.Equal(allBytes(short), want) || !slices.Equal(Called(short.Steps), Called(p.Steps)) {
			t.Fatalf("want %q, got %q", want, allBytes(short))
		}
	})
}

func TestSimplifyChangesNoCallAndNoByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, allowed := anyProgram(t), rapid.Bool().Draw(t, "allowed")
		simple := pure(t, p, func(p Program) Program { return Simplify(p, func(Program) bool { return allowed }) })
		mustBeSound(t, simple)
		copies := Contains(simple.Steps, func(v *Value) bool { return v.Op == OpText })
		if allowed && copies || !allowed && !reflect.DeepEqual(simple, p) || !bytes.Equal(allBytes(simple), allBytes(p)) || !slices.Equal(Called(simple.Steps), Called(p.Steps)) {
			t.Fatalf("%+v became %+v", p.Steps, simple.Steps)
		}
	})
}

func TestSimplifyKeepsOnlyTheFlagsThatCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var flags, wanted []Value
		for i := range rapid.IntRange(1, 8).Draw(t, "flags") {
			if flags = append(flags, Constant(fmt.Sprint("FLAG_", i), Type{})); i == 0 || rapid.Bool().Draw(t, "wanted") {
				wanted = append(wanted, flags[i])
			}
		}
		noting := func(flags []Value) Program {
			return Program{boxes, []Step{Eval(Named(OpCall, "note", Join(OpUnion, flags...)))}}
		}
		holds := func(p Program) bool {
			return !slices.ContainsFunc(wanted, func(flag Value) bool {
				return !Contains(p.Steps, func(v *Value) bool { return v.Name == flag.Name })
			})
		}
		if got := pure(t, noting(flags), func(p Program) Program { return Simplify(p, holds) }); !reflect.DeepEqual(got, noting(wanted)) {
			t.Fatalf("want %+v, got %+v", wanted, got.Steps)
		}
	})
}

func TestBriefKeepsTheChecksOfWhatIsGivenData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProgram(t)
		for i, s := range p.Steps {
			if s.Value.Op == OpCall {
				p.Steps[i].Else = []Step{{Action: Exit}}
			}
		}
		brief := pure(t, p, Brief)
		mustBeSound(t, brief)
		settingUp := true
		for i, s := range brief.Steps {
			settingUp = settingUp && (s.Value.Op == OpNew || s.Value.Name == "init") && i < len(p.Steps)-1
			if !reflect.DeepEqual(s.Value, p.Steps[i].Value) || s.Value.Op == OpCall && (s.Else == nil) != settingUp {
				t.Fatalf("%+v became %+v", p.Steps[i], s)
			}
		}
	})
}

func TestRolledProgramsUnrollToTheOriginal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProgram(t)
		p.Steps = append(p.Steps, slices.Repeat([]Step{Eval(Named(OpCall, "note", Int(8))), Eval(Named(OpCall, "note", Int(9)))}, 3)...)
		rolled := pure(t, p, Roll)
		var unrolled []Step
		for _, s := range rolled.Steps {
			if s.Action == Loop {
				unrolled = append(unrolled, slices.Repeat(s.Then, int(s.Value.Int))...)
			} else {
				unrolled = append(unrolled, s)
			}
		}
		if !reflect.DeepEqual(unrolled, p.Steps) || len(rolled.Steps) > len(p.Steps)-5 {
			t.Fatalf("%+v became %+v", p.Steps, rolled.Steps)
		}
	})
}

func TestAnyInputDecodesToAProgramWithoutHoles(t *testing.T) {
	noting := func(v Value) []Step { return []Step{Eval(Named(OpCall, "note", v))} }
	cases := []Case{
		{Number: 1, Steps: noting(Value{Op: OpNumber, At: 1, Int: -5, Count: 1000})},
		{Number: 2, Steps: noting(Value{Op: OpOneOf, Name: "modes", At: 1})},
		{Number: 3, Steps: noting(Value{Op: OpSomeOf, Name: "modes", At: 1})},
		{Number: 4, Steps: noting(Make(OpSize, Value{Op: OpAnyBytes, At: 1, Args: []Value{Make(OpPayload)}}))},
	}
	g := &Grammar{
		Program: Program{boxes, []Step{
			Let("root", Named(OpCall, "parse", Make(OpText, Make(OpPayload)))),
			{Action: EachSlot, Then: []Step{{Action: Run, Value: Named(OpApply, "call")}}},
		}},
		Rules: []Routine{{Name: "call", Steps: []Step{{Action: Choose, Value: Value{Op: OpChoice, Count: 6}, Cases: cases}}}},
		Lists: []List{{Name: "modes", Values: []string{"A", "B", "C"}}},
	}
	rapid.Check(t, func(t *rapid.T) {
		payload, slots := rapid.SliceOf(rapid.Byte()).Draw(t, "payload"), rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 3, 3)).Draw(t, "slots")
		var stored Grammar
		if err := json.Unmarshal(encoded(t, g), &stored); err != nil {
			t.Fatal(err)
		}
		p, calls := g.Decode(payload, nil, slots), 1
		for _, slot := range slots {
			if n := slot[0] % 6; 1 <= n && n <= 4 {
				calls++
			}
		}
		wrong := Contains(p.Steps, func(v *Value) bool {
			return v.Op.Chooses() || v.Op == OpPayload || v.Op == OpInt && (v.Int < -5 || v.Int >= 995) || !bytes.Contains(payload, v.Data)
		})
		if wrong || len(Called(p.Steps)) != calls || !reflect.DeepEqual(p.Steps, stored.Decode(payload, nil, slots).Steps) {
			t.Fatalf("got %+v", p.Steps)
		}
	})
}
