package mutator

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/dict"
	"harrow/internal/testbed"
	"harrow/internal/usage/layout"
)

const (
	testDir = sandbox.Dir("mutators")
	// The adapter's bounds on a payload.
	roomySize, slowGrowth = 8192, 256
)

var (
	testLayout = layout.Layout{Version: layout.Slots, Options: 4, Slots: 6, SlotSize: 3, Modulus: 16, Calls: []layout.Call{
		{Number: 1, Function: "first"}, {Number: 2, Function: "misused", Disabled: "misuse"},
		{Number: 3, Function: "third"}, {Number: 12, Function: "last"},
	}}
	testTrailer  = []byte("\x01\x02\x03\x04" + "\x01ab\x03cd" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	otherTrailer = []byte("WXYZ" + "\x0cef\x0cgh\x01ij" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	testTokens   = []dict.Token{"keyword", "\x00\"\\\xfeK", "ab"}
)

// trial asks for a chain of mutations, each made from the one before.
type trial struct {
	input, other   []byte
	maxSize, steps int
}

// bench is one mutator, built with every warning and both sanitizers.
type bench struct {
	*testing.T
	name Name
	box  *sandbox.Box
	env  []string
}

func newBench(t *testing.T, name Name) bench {
	t.Parallel()
	b := bench{T: t, name: name, box: testbed.Box(t)}
	p, err := programOf(name)
	if err != nil {
		t.Fatal(err)
	}
	if p.files["exercise.c"], err = os.ReadFile("testdata/exercise.c"); err != nil {
		t.Fatal(err)
	}
	p.units = append(p.units, "exercise.c")
	flags := []string{"-g", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"}
	if err := p.compile(t.Context(), b.box, testbed.Tools(t), flags, testDir.File("exercise")); err != nil {
		t.Fatal(err)
	}
	testbed.Write(t, b.box, testDir, testbed.Files{"tokens": string(dict.Format(testTokens))})
	return b
}

// run returns every mutation of the trials, having checked what holds for any mutator and input.
func (b bench) run(l layout.Layout, trials []trial) (outputs [][]byte) {
	b.Helper()
	request := binary.LittleEndian.AppendUint32(nil, uint32(len(trials)))
	for _, trial := range trials {
		for _, block := range [][]byte{trial.input, trial.other} {
			request = append(binary.LittleEndian.AppendUint32(request, uint32(len(block))), block...)
		}
		request = binary.LittleEndian.AppendUint32(request, uint32(trial.maxSize))
		request = binary.LittleEndian.AppendUint32(request, uint32(trial.steps))
	}
	var reply bytes.Buffer
	testbed.Run(b, b.box, sandbox.Command{
		Args: []string{b.box.FilePath(testDir.File("exercise"))}, Read: []sandbox.Dir{testDir},
		Env:   append(Env(b.box, []Library{{Name: b.name}, {Name: Calls}}, Settings{Layout: l, Tokens: testDir.File("tokens"), Dictionary: testDir.File("tokens")}), b.env...),
		Stdin: bytes.NewReader(request), Stdout: &reply,
	})
	for _, trial := range trials {
		input := trial.input
		for range trial.steps {
			output := reply.Next(int(binary.LittleEndian.Uint32(reply.Next(4))))
			b.checkStep(l, input, output, trial.maxSize)
			outputs, input = append(outputs, output), output
		}
	}
	return outputs
}

func (b bench) checkStep(l layout.Layout, input, output []byte, maxSize int) {
	b.Helper()
	if bytes.Equal(input, output) {
		return
	}
	if len(output) > min(maxSize, max(roomySize+l.TrailerSize(), len(input)+slowGrowth)) {
		b.Fatalf("%d bytes grew to %d under a limit of %d", len(input), len(output), maxSize)
	}
	if len(input) < l.TrailerSize() {
		input = l.Seed(input)
	}
	oldPayload, oldTrailer := l.Split(input)
	payload, trailer := l.Split(output)
	if b.name == Calls && !bytes.Equal(payload, oldPayload) || b.name != Calls && !bytes.Equal(trailer, oldTrailer) {
		b.Fatalf("the wrong part changed:\n%q\n%q", input, output)
	}
}

// survive mutates damaged samples, with and without a trailer, and often with no room to grow.
func (b bench) survive(samples [][]byte) {
	b.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	damaged := func() []byte {
		sample := slices.Clone(samples[random.IntN(len(samples))])
		for range random.IntN(4) {
			sample[random.IntN(len(sample))] = sample[random.IntN(len(sample))] + byte(random.IntN(2)*random.IntN(256))
		}
		from, to := random.IntN(2)*random.IntN(len(sample)), len(sample)-random.IntN(2)*random.IntN(len(sample))
		return sample[min(from, to):to]
	}
	trials := []trial{{nil, nil, 1 << 20, 50}, {nil, nil, 0, 5}, {bytes.Repeat(samples[0], 20_000/len(samples[0])), samples[0], 1 << 20, 20}}
	for range 1500 {
		input := damaged()
		trials = append(trials, trial{input, damaged(), len(input) + []int{0, 3, 40, 1 << 20}[random.IntN(4)], 4})
	}
	b.run(layout.Layout{}, trials)
	b.run(testLayout, trials)
}

// payloads mutates each sample in many short chains, with the next sample to cross with.
func (b bench) payloads(samples [][]byte, steps int) (payloads [][]byte) {
	b.Helper()
	var trials []trial
	for i := range 4000 / steps {
		sample, other := samples[i%len(samples)], samples[(i+1)%len(samples)]
		trials = append(trials, trial{slices.Concat(sample, testTrailer), slices.Concat(other, otherTrailer), 1 << 20, steps})
	}
	distinct := map[string]bool{}
	for _, output := range b.run(testLayout, trials) {
		payload, _ := testLayout.Split(output)
		payloads, distinct[string(payload)] = append(payloads, payload), true
	}
	if b.name != Calls && len(distinct) < len(payloads)/2 {
		b.Errorf("only %d of %d mutations differ", len(distinct), len(payloads))
	}
	return payloads
}

// expect wants at least this part of the outputs to have the property. 0 asks for one.
func (b bench) expect(outputs [][]byte, part float64, property string, has func([]byte) bool) {
	b.Helper()
	if got := fraction(outputs, has); got < part || got == 0 {
		without := slices.IndexFunc(outputs, func(output []byte) bool { return !has(output) })
		b.Errorf("%s: %.3f of the outputs, want %.3f; not so in %.600q", property, got, part, outputs[without])
	}
}

func contains(text string) func([]byte) bool {
	return func(output []byte) bool { return bytes.Contains(output, []byte(text)) }
}

func texts(all ...string) (samples [][]byte) {
	for _, text := range all {
		samples = append(samples, []byte(text))
	}
	return samples
}
