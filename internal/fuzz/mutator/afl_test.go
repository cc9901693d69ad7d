package mutator

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"testing"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/dict"
	"harrow/internal/testbed"
)

// fuzz runs afl-fuzz for a number of executions, and returns how it ended and its queue.
func fuzz(t *testing.T, box *sandbox.Box, libraries []Library, executions int) (sandbox.Result, []sandbox.Entry) {
	t.Helper()
	tools, dir := testbed.Tools(t), sandbox.Dir("fuzz")
	target, err := os.ReadFile("testdata/target.c")
	if err != nil {
		t.Fatal(err)
	}
	files := testbed.Files{"target.c": string(target), "tokens": string(dict.Format(testTokens))}
	for i, sample := range slices.Concat(jsonSamples, xmlSamples, regexSamples, tlvSamples, pngSamples(t)) {
		files[fmt.Sprint("seeds/", i)] = string(testLayout.Seed(sample))
	}
	if err := box.Remove(dir.Join("out")); err != nil {
		t.Fatal(err)
	}
	testbed.Write(t, box, dir, files)
	command := sandbox.Command{WorkDir: box.Path(dir), Read: []sandbox.Dir{testDir}, Write: []sandbox.Dir{dir}}
	command.Args = []string{tools.AFLFast, "-O0", "target.c", "-o", "target"}
	if !box.Exists(dir.File("target")) {
		testbed.Run(t, box, command)
	}

	command.Args = []string{tools.AFLFuzz, "-i", "seeds", "-o", "out", "-s", "1", "-t", "5000", "-E", fmt.Sprint(executions), "./target"}
	command.Env = append(Env(box, libraries, Settings{Layout: testLayout, Tokens: dir.File("tokens"), Dictionary: dir.File("tokens")}),
		"AFL_NO_UI=1", "AFL_FAST_CAL=1", "AFL_SKIP_CPUFREQ=1", "AFL_NO_AFFINITY=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
		"AFL_DISABLE_TRIM=1") // most inputs of this target are alike, so trimming would empty them
	result, err := box.Run(t.Context(), command)
	if err != nil {
		t.Fatal(err)
	}
	queue, err := box.Files(dir, "out/default/queue")
	if err != nil {
		t.Fatal(err)
	}
	return result, slices.DeleteFunc(queue, func(e sandbox.Entry) bool { return path.Base(path.Dir(e.Name)) != "queue" })
}

func TestAFLKeepsInputsOfEveryMutator(t *testing.T) {
	t.Parallel()
	names := []Name{Bytes, Tokens, Splice, Calls}
	for _, d := range descriptions() {
		names = append(names, Name(d.format))
	}
	box := testbed.Box(t)
	libraries, err := Build(t.Context(), box, testbed.Tools(t), testDir, names)
	if err != nil {
		t.Fatal(err)
	}
	for _, library := range libraries {
		result, queue := fuzz(t, box, slices.Compact([]Library{library, libraries[0]}), 5000)
		if _, blamed := Culprit(result.Output); !result.OK() || blamed {
			t.Fatal(result.Output)
		}
		kept := afl.Finds{Queue: sandbox.FilesOf(queue)}.Credits()
		if kept[string(library.Name)+".so"] == 0 || kept["havoc"] > 0 {
			t.Errorf("the queue should credit %s, and none of AFL++'s own mutations: %v", library.Name, kept)
		}
		t.Log(kept)
	}
}

func TestFindsDoNotKeepAFLOnOneEntry(t *testing.T) {
	t.Parallel()
	box := testbed.Box(t)
	libraries, err := Build(t.Context(), box, testbed.Tools(t), testDir, Choose(Unknown, testLayout))
	if err != nil {
		t.Fatal(err)
	}
	_, queue := fuzz(t, box, libraries, 5000)
	parents := map[string]bool{}
	for _, entry := range queue {
		parents[regexp.MustCompile(`src:\d+`).FindString(entry.Name)] = true
	}
	if len(parents) < 12 {
		t.Errorf("%d inputs come from %d entries", len(queue), len(parents))
	}
}

func TestAFaultyMutatorIsNamed(t *testing.T) {
	t.Parallel()
	box, tools := testbed.Box(t), testbed.Tools(t)
	sound, err := Build(t.Context(), box, tools, testDir, []Name{Calls})
	if err != nil {
		t.Fatal(err)
	}
	p, err := programOf(Tokens)
	if err != nil {
		t.Fatal(err)
	}
	p.files["chosen.c"] = []byte("unsigned long LLVMFuzzerCustomMutator(void) { return *(volatile int *)8; }")
	faulty := Library{Tokens, testDir.File("tokens.so")}
	if err := p.link(t.Context(), box, tools, faulty.File); err != nil {
		t.Fatal(err)
	}
	result, _ := fuzz(t, box, []Library{faulty, sound[0]}, 5000)
	if name, _ := Culprit(result.Output); result.OK() || name != Tokens {
		t.Errorf("blamed %q after status %d:\n%s", name, result.ExitCode, result.Tail(10))
	}
}
