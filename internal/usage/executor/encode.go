package executor

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"harrow/internal/usage/csource"
	"harrow/internal/usage/prog"
)

// opcode is one of those in c/interpreter.c.
type opcode uint64

const (
	opWord opcode = iota
	opBytes
	opLiteral
	opGet
	opSet
	opAssign
	opCopySpan
	opThunk
	opWorked
	opNot
	opEqual
	opLess
	opSum
	opUnion
	opAnd
	opOr
	opIf
	opCount
	opPick
	opTake
	opAdd
	opForget
	opSequence
	opLoop
	opBreak
	opBlock
	opLeave
	opExit
	opTry
	opCatch
)

// What a thunk's node says of it.
const copies, calls = 1, 2

const maxOperands = 64

var (
	operators = map[prog.Op]opcode{
		prog.OpNot: opNot, prog.OpEqual: opEqual, prog.OpLess: opLess, prog.OpSum: opSum, prog.OpUnion: opUnion, prog.OpAnd: opAnd, prog.OpOr: opOr,
	}
	onCells = map[prog.Op]opcode{
		prog.OpVar: opGet, prog.OpAssign: opAssign, prog.OpCount: opCount, prog.OpPick: opPick, prog.OpTake: opTake, prog.OpAdd: opAdd, prog.OpForget: opForget,
	}
	jumps = map[prog.Action]opcode{prog.Break: opBreak, prog.Leave: opLeave, prog.Exit: opExit}
)

// node is followed by its children, which count towards its size.
type node struct {
	op         opcode
	size, a, b uint64
}

type encoder struct {
	*Executor
	nodes  []node
	values []*prog.Value // what each node stands for in a trace
	data   []byte
	cells  uint64
	scope  map[string]uint64
	err    error
}

func (e *Executor) encode(p prog.Program) (*encoder, error) {
	enc := &encoder{Executor: e, scope: map[string]uint64{}}
	for _, v := range e.library.Variables { // where the thunks expect them
		enc.declare(v.Name)
	}
	enc.steps(opSequence, p.Steps)
	return enc, enc.err
}

func (e *encoder) request(o Options) (request []byte) {
	words := []uint64{uint64(len(e.nodes)), uint64(len(e.data)), e.cells, 0, uint64(cmp.Or(o.Timeout, time.Second).Milliseconds()), heapLimit}
	if o.Trace {
		words[3] = 1
	}
	for _, n := range e.nodes {
		words = append(words, uint64(n.op), n.size, n.a, n.b)
	}
	for _, word := range words {
		request = binary.NativeEndian.AppendUint64(request, word)
	}
	return append(request, e.data...)
}

func (e *encoder) fail(err error) { e.err = cmp.Or(e.err, err) }

// add appends a node, and then whatever children appends. It returns the node's index.
func (e *encoder) add(n node, v *prog.Value, children func()) int {
	at := len(e.nodes)
	e.nodes, e.values = append(e.nodes, n), append(e.values, v)
	if children != nil {
		children()
	}
	e.nodes[at].size = uint64(len(e.nodes) - at)
	return at
}

func (e *encoder) declare(name string) uint64 {
	e.scope[name] = e.cells
	e.cells++
	return e.cells - 1
}

func (e *encoder) cell(name string) uint64 {
	cell, ok := e.scope[name]
	if !ok {
		e.fail(fmt.Errorf("the program uses %s, which it has not declared", name))
	}
	return cell
}

func (e *encoder) steps(op opcode, steps []prog.Step) {
	outer := e.scope
	if slices.ContainsFunc(steps, func(s prog.Step) bool { return s.Name != "" }) {
		e.scope = maps.Clone(outer)
	}
	e.add(node{op: op}, nil, func() {
		for i := range steps {
			e.step(&steps[i])
		}
	})
	e.scope = outer
}

func (e *encoder) step(s *prog.Step) {
	branches := func() {
		e.steps(opSequence, s.Then)
		e.steps(opSequence, s.Else)
	}
	switch s.Action {
	case prog.Do:
		e.do(s)
	case prog.If:
		e.add(node{op: opIf}, nil, func() { e.value(&s.Value, prog.Integer); branches() })
	case prog.Try:
		e.add(node{op: opTry}, nil, branches)
	case prog.Block:
		e.steps(opBlock, s.Then)
	case prog.Loop:
		e.add(node{op: opLoop, a: e.declare(s.Name)}, nil, func() { e.value(&s.Value, prog.Integer); e.steps(opSequence, s.Then) })
	case prog.Catch:
		e.add(node{op: opCatch}, nil, func() { e.value(&s.Value, prog.Pointer) })
	case prog.Break, prog.Leave, prog.Exit:
		e.add(node{op: jumps[s.Action]}, nil, nil)
	default:
		e.fail(fmt.Errorf("only a grammar can have a step of the kind %s", s.Action))
	}
}

func (e *encoder) do(s *prog.Step) {
	if s.Name == "" {
		e.value(&s.Value, prog.Void)
	} else {
		at := e.add(node{op: opSet}, nil, func() { e.value(&s.Value, prog.Void) })
		e.nodes[at].a = e.declare(s.Name)
	}
	f := e.library.Function(s.Value.Name)
	if s.Value.Op != prog.OpCall || f == nil {
		return
	}
	forget := func(passing prog.Passing) {
		for i, param := range f.Params {
			if arg := s.Value.Args[i]; param.Passing == passing && arg.Op == prog.OpVar {
				e.add(node{op: opSet, a: e.cell(arg.Name)}, nil, func() { e.value(&prog.Null, prog.Pointer) })
			}
		}
	}
	forget(prog.Taken)
	e.add(node{op: opIf}, nil, func() {
		e.add(node{op: opWorked}, nil, nil)
		e.add(node{op: opSequence}, nil, func() { forget(prog.TakenOnSuccess); e.steps(opSequence, s.Then) })
		e.steps(opSequence, s.Else)
	})
}

// value appends a value for a place of a class.
func (e *encoder) value(v *prog.Value, class prog.Class) {
	operands := func() {
		for i := range v.Args {
			e.value(&v.Args[i], prog.Integer)
		}
	}
	if len(v.Args) > maxOperands {
		e.fail(fmt.Errorf("%w for %d operands", ErrNoThunk, len(v.Args)))
	}
	operator, isOperator := operators[v.Op]
	onCell, isOnCell := onCells[v.Op]
	switch {
	case isOperator:
		e.add(node{op: operator}, v, operands)
	case isOnCell:
		e.add(node{op: onCell, a: e.cell(v.Name), b: uint64(v.Int)}, v, operands)
	case v.Op == prog.OpIf:
		e.add(node{op: opIf}, v, func() { e.value(&v.Args[0], prog.Integer); e.value(&v.Args[1], class); e.value(&v.Args[2], class) })
	case v.Op == prog.OpReal || v.Op == prog.OpInt && class == prog.Real:
		e.add(node{op: opWord, a: math.Float64bits(v.Real + float64(v.Int))}, v, nil)
	case v.Op == prog.OpInt || v.Op == prog.OpNull:
		e.add(node{op: opWord, a: uint64(v.Int)}, v, nil)
	case v.Op == prog.OpBytes || v.Op == prog.OpLiteral:
		const alignment = 16
		op := opBytes
		if v.Op == prog.OpLiteral {
			op = opLiteral
		}
		e.add(node{op: op, a: uint64(len(e.data)), b: uint64(len(v.Data))}, v, nil)
		e.data = append(append(e.data, v.Data...), make([]byte, alignment-len(v.Data)%alignment)...)
	default:
		e.thunk(v)
	}
}

func (e *encoder) thunk(v *prog.Value) {
	number, ok := e.thunks[shapeOf(*v)]
	if !ok {
		e.fail(fmt.Errorf("%w for %s %s", ErrNoThunk, v.Op, cmp.Or(v.Name, v.Of)))
		return
	}
	types, n := csource.Operands(e.library, *v), node{op: opThunk, a: uint64(number)}
	if len(types) != len(v.Args) {
		e.fail(fmt.Errorf("%s %s takes %d operands, and is given %d", v.Op, v.Name, len(types), len(v.Args)))
		return
	}
	if v.Op.Copies() {
		n.b = copies
	} else if v.Op == prog.OpCall {
		n.b = calls
	}
	e.add(n, v, func() {
		for i := range v.Args {
			if i == 0 && (v.Op == prog.OpPiece || v.Op == prog.OpPassOn) {
				e.add(node{op: opCopySpan, a: e.cell(v.Args[0].Name)}, nil, nil)
			} else {
				e.value(&v.Args[i], types[i].Class)
			}
		}
	})
}
