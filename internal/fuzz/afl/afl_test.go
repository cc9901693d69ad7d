package afl

import (
	"maps"
	"testing"

	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
)

func TestFindsAreSortedByFolderAndCreditedToTheirMutation(t *testing.T) {
	runner, job := Runner{Box: testbed.Box(t)}, Job{Output: "out"}
	if runner.Started(job) {
		t.Error("a job without output has started")
	}
	testbed.Write(t, runner.Box, job.Output.Join(findsDir, "default"), testbed.Files{
		"queue/id:000000,time:0,execs:0,orig:seed":                      "seed",
		"queue/id:000001,src:000000,time:5,execs:9,op:havoc,rep:2,+cov": "a",
		"queue/id:000002,src:000001,time:7,execs:30,op:havoc,rep:4":     "b",
		"queue/id:000003,src:000001,time:9,execs:70,op:json.so,pos:0":   "c",
		"queue/.state/redundant_edges/id:000001":                        "",
		"crashes/README.txt":                                            "",
		"crashes/id:000000,sig:06,src:000002,op:splice":                 "d",
		"hangs/id:000000,src:000002,op:havoc":                           "e",
	})
	finds, err := runner.Finds(job)
	if len(finds.Queue) != 3 || len(finds.Crashes) != 1 || len(finds.Hangs) != 1 || err != nil {
		t.Fatalf("%+v, %v", finds, err)
	}
	if credits := finds.Credits(); !maps.Equal(credits, map[string]int{"havoc": 2, "json.so": 1}) {
		t.Errorf("credits: %v", credits)
	}
}

func TestACounterThatTheTargetTrampledCountsNothing(t *testing.T) {
	runner, job := Runner{Box: testbed.Box(t)}, Job{Output: "out"}
	for counter, want := range map[string]int64{"\x05\x01\x00\x00\x00\x00\x00\x00": 261, "short": 0, "\xff\xff\xff\xff\xff\xff\xff\xff": 0, "far too long": 0} {
		testbed.Write(t, runner.Box, job.Output, testbed.Files{counterFile: counter})
		if got := runner.Executions(job); got != want {
			t.Errorf("%q counts %d, want %d", counter, got, want)
		}
	}
}

func TestAnEarlyEndIsExplainedInOneLine(t *testing.T) {
	for want, result := range map[string]sandbox.Result{
		"afl-fuzz gave up: No usable test cases in 'seeds'": {ExitCode: 1,
			Output: "\x1b[?25h\n\x1b[1;91m[-] PROGRAM ABORT : \x1b[0mNo usable test cases in 'seeds'\x1b[1;91m\n   Location : \x1b[0mread_testcases()\n"},
		"afl-fuzz gave up: Unable to create 'out': No space left on device": {ExitCode: 1,
			Output: "[-]  SYSTEM ERROR : Unable to create 'out'\n    Stop location : setup_dirs_fds()\n       OS message : No space left on device\n"},
		"afl-fuzz was killed by signal 11":             {ExitCode: 139},
		"afl-fuzz ended early with status 2: its last": {ExitCode: 2, Output: "its first\nits last\n"},
	} {
		if got := explain(result); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
