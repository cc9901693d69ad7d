package mcpserver_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"harrow/internal/state/workspace"
	"harrow/internal/testbed/staged"
)

func ledger(t *testing.T) *client {
	root := t.TempDir()
	staged.Must(t, os.CopyFS(filepath.Join(root, "ledger"), os.DirFS("testdata/ledger")))
	c := serve(t, workspace.Home(filepath.Join(root, "home")), filepath.Join(root, "ledger"))
	c.ok("start_campaign", nil, `\(admitted, generated\)`)
	return c
}

func ledgerHarness(body string) string {
	return "#include <stdint.h>\n#include \"ledger.h\"\n\nint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {\n    " + body + "\n    return 0;\n}\n"
}

var reader = ledgerHarness("ledger_read(data, size);")

const shiftTest = `#include "ledger.h"

int main(void) {
    ledger_read((const unsigned char *)"sesame42s~", 10);
    return 0;
}
`

func findingIn(t *testing.T, text, place string) string {
	t.Helper()
	match := regexp.MustCompile(`(F\d+) \(open.*` + place).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no finding at %s:\n%s", place, text)
	}
	return match[1]
}

func TestFromASeedThatCrashesToItsAnalysis(t *testing.T) {
	t.Parallel()
	c := ledger(t)
	c.ok("coverage_gaps", nil, `(?s)needs: to get past if \(size < 10 \|\| !unlocks\(data\)\).*ledger_printer_new: 3 \(no rule knows what to pass as device`)
	c.ok("coverage_gaps", args{"files": "ledger.c"}, `ledger_print: 3 \(no function that Harrow can call makes the ledger_printer`)

	text := c.ok("submit_harness", args{"harness": "raw", "why": "x", "source": reader, "seeds": []args{{"text": "sesame42s~"}}}, `(?s)1 of the \d+ inputs given fail.*begin "sesame42s~".*It is in use`)
	shift := findingIn(t, text, "ledger.c:21")
	// The revision reaches nothing more, and is not kept. Its seed is.
	text = c.call("submit_harness", args{"harness": "raw", "why": "x", "source": "/* again */\n" + reader, "seeds": []args{{"text": "sesame42i\x0c"}}},
		true, `(?s)new or changed \(1 of .*not kept`)
	index := findingIn(t, text, "ledger.c:24")

	c.ok("trace_calls", args{"finding": index}, `^#1 ledger_read\(data=<10 heap bytes of the input>, size=10\) does not return\nThe run ends with .*overflow.* during #1`)
	c.ok("trace_calls", args{"finding": index, "changes": []args{{"call": 1, "argument": 2, "value": 9}}},
		`size=9\) = -1\nThe run ends with no fault.\nWithout the changes it ends with .*overflow`)
	c.ok("trace_calls", args{"finding": index, "changes": []args{{"call": 1, "argument": 1, "offset": 0}}}, `= -1\nThe run ends with no fault`)
	c.ok("trace_calls", args{"finding": index, "changes": []args{{"call": 1, "argument": 1, "block": true}}}, `= -1\nThe run ends with no fault`)
	c.ok("trace_calls", args{"finding": index, "changes": []args{{"call": 1, "argument": 1, "first": "ledger_write"}}}, `= 0\nThe run ends with no fault`)
	c.ok("trace_calls", args{"finding": shift}, `ends with .*ledger.c:21`)
	c.ok("trace_calls", args{"harness": "raw", "input": args{"text": "sesame42s\x03"}}, `= 8\nThe run ends with no fault`)
	for want, change := range map[string]args{
		"no call #7": {"call": 7, "argument": 1}, "no argument 3": {"call": 1, "argument": 3}, "no pointer": {"call": 1, "argument": 2, "block": true},
		"no 8 bytes": {"call": 1, "argument": 1, "offset": 4}, "not a public": {"call": 1, "argument": 1, "first": "unlocks"},
	} {
		c.refused("trace_calls", args{"finding": index, "changes": []args{change}}, want)
	}
	c.refused("trace_calls", nil, "either a finding")

	text = c.call("try_patch", args{"finding": index, "edits": []args{{"file": "ledger.c", "old": "data[data[9]]", "new": "data[9] > 99 ? -1 : data[data[9]]"}}},
		true, `(?s)stops the finding: failed.*begins 736573616d653432.*heap-buffer-overflow.*ledger.c:24.*the patch is refused`)
	c.ok("replay_input", args{"harness": "raw", "files": regexp.MustCompile(`refused-\w+`).FindString(text)}, "heap-buffer-overflow")

	analysis := args{"finding": shift, "verdict": "library_hardening", "confidence": "high", "evidence": []string{}, "root_cause": "The count is not checked.",
		"reachability": "x", "exploitability": "x", "citations": []args{{"file": "ledger.c", "line": 21}}}
	analysis["regression_test"] = strings.Replace(shiftTest, "s~", `s\3`, 1)
	c.refused("submit_analysis", analysis, "passes although")
	analysis["regression_test"] = shiftTest // it does nothing to make UBSan halt
	c.ok("submit_analysis", analysis, "in the report of "+shift)
}

const writerInC = `#include <stdio.h>
#include "ledger.h"

int main(void) {
    unsigned char record[10];
    ledger_write(record, 's', 1);
    return fwrite(record, 10, 1, fopen("shift", "w")) != 1;
}
`

func TestGeneratorsAndRivals(t *testing.T) {
	t.Parallel()
	c := ledger(t)
	seeds := []args{{"generator": "#!/bin/sh\n! touch \"$SRC/x\" && mkdir d && printf 'sesame42i\\001' > d/a && printf 'sesame42__' > b"}}
	c.refused("submit_harness", args{"harness": "raw", "why": "x", "source": reader, "rivals": []args{{}}}, "candidate 2: it needs a source, edits")
	c.ok("submit_harness", args{"harness": "raw", "why": "x", "seeds": seeds, "rivals": []args{
		{"source": ledgerHarness("ledger_read(data, size < 9 ? size : 9 + (data[8] == '_' && size > 9));")},
		{"edits": []args{{"old": "data, size);", "new": "data, length);"}}},
	}}, `(?s)wrote 2 files.*Candidate 3:.*undeclared identifier 'length'.*Candidate 1 measures best`)
	c.ok("read_harness", args{"harness": "raw"}, `ledger_read\(data, size\);`)

	c.refused("replay_input", args{"harness": "raw", "generator": "print('x')"}, "does not build as c\n.*#!")
	c.refused("replay_input", args{"harness": "raw", "generator": "#!/bin/sh\necho no; exit 3"}, `(?s)^no\n.*3`)
	c.refused("replay_input", args{"harness": "raw", "generator": "#!/bin/sh\necho seed"}, "wrote no file")
	c.ok("replay_input", args{"harness": "raw", "generator": writerInC}, `(?s)wrote 1 files.*begin "sesame42s\\x01" runs clean`)
}

func TestAnUndecidedFindingOpensWithItsQuestion(t *testing.T) {
	t.Parallel()
	c := ledger(t)
	checking := strings.Replace(ledgerHarness("if (ledger_read(data, size) == 8) abort();"), "#include", "#include <stdlib.h>\n#include", 1)
	text := c.ok("submit_harness", args{"harness": "checking", "why": "x", "source": checking, "seeds": []args{{"text": "sesame42s\x03"}}}, "needs_investigation")
	c.ok("read_finding", args{"finding": findingIn(t, text, "checking")}, `^Harrow's experiments could not settle this.*\n- .*Unknown: whether the library's result or the check`)
}
