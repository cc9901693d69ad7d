package gap_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/gap"
	"harrow/internal/library/api"
)

// marked measures one function, of which a line that begins with ! never ran, and one with ? has a branch never taken.
func marked(text string) (gap.Map, func(string) []byte) {
	file, lines := cover.File{Name: "a.c"}, strings.Split("int f(void) {\n"+text+"\n}", "\n")
	for i, text := range lines {
		line := cover.Line{Number: i + 1, Hits: 1}
		if rest, missed := strings.CutPrefix(text, "!"); missed {
			lines[i], line.Hits = rest, 0
		} else if rest, half := strings.CutPrefix(text, "?"); half {
			lines[i], line.Branches, line.Taken = rest, 2, 1
		}
		file.Lines = append(file.Lines, line)
	}
	index := &api.Index{Definitions: api.Graph{{Name: "f", File: "a.c", FirstLine: 1, LastLine: len(lines)}}}
	return gap.New(index, cover.Report{Files: []cover.File{file}}), func(string) []byte { return []byte(strings.Join(lines, "\n")) }
}

func TestAGapNamesItsGuard(t *testing.T) {
	for text, want := range map[string]string{
		"?if (a > 1 && /* why */\n    g(b)) {\n!x();\n!}":                                 "if (a > 1 && g(b))",
		"?while (n--)\n!{\n!x();\n!}":                                                     "while (n--)",
		"?if (a) {\n?if (b) y();\n} else {\n!x();\n!}":                                    "else of if (a)",
		"if (a) y();\n?else if (b)\ny();\n!else\n!x();":                                   "else of if (b)",
		"switch (t[0]) {\ncase 1: switch (u) { case 2: y(); } break;\n!case A:\n!x();\n}": "case A of switch (t[0])",
		"switch (t) {\n?default: {\n!x();\n}}":                                            "default of switch (t)",
		"?if (done)\nreturn 0;\n!x();":                                                    "to get past if (done), at line 2",
		"if (a ||\n?b)\nreturn 0;\n!x();":                                                 "to get past if (a || b), at line 2",
		"?if (a &&\n!b)\n!x();":                                                           "more of if (a && b)",
		"?CHECK(a);\n!x();":                                                               "the other way at line 2, CHECK(a);",
		"return 0;\n!fail:\n!x();":                                                        "goto fail",
		"#if A\n?if (a)\n#endif\n!x();":                                                   "if (a)",
		"stop();\n!x();":                                                                  "",
	} {
		m, read := marked(text)
		if gaps := m.Gaps(read); len(gaps) != 1 || gaps[0].Guard != want || gaps[0].Starved {
			t.Errorf("%q has the gaps %+v, want one behind %q", text, gaps, want)
		}
	}
}

func TestGapsBehindAFailedAllocation(t *testing.T) {
	for text, want := range map[string]bool{
		"p = (T *)lib_malloc(sizeof(T));\nif (p == NULL)\n!return 0;":                        true,
		"s->a = calloc(1, 2); b = strdup(t);\nif (unlikely(!s->a || NULL == b))\n!return 0;": true,
		"if ((p = realloc(q, n)) == NULL && n > 0)\n!return 0;":                              true,
		"if (grow(v) < 0) {\n!report(ERR_NO_MEMORY);\n!}":                                    true,
		"p = malloc(1);\nif (!p)\n!goto fail;\nreturn 1;\n!fail:\n!x();":                     true,
		"p = malloc(1);\nif (!p || n > 9)\n!return 0;":                                       false,
		"p = malloc(1); p = find(p);\nif (!p)\n!return 0;":                                   false,
		"s->p = malloc(1);\nif (!p)\n!return 0;":                                             false,
		"p = lookup(strdup(t));\nif (!p)\n!return 0;":                                        false,
		"if (n > MAX)\n!return ENOMEM;":                                                      false,
		"p = malloc(1);\nif (!p)\ny();\n!else\n!x();":                                        false,
		"p = malloc(1);\nif (!p)\n!goto fail;\nif (n) goto fail;\nreturn 1;\n!fail:\n!x();":  false,
	} {
		m, read := marked(text)
		if gaps := m.Gaps(read); gaps[0].Starved != want || (len(m.Parts(read, 9)) == 0) != want {
			t.Errorf("%q has the gaps %+v, and the parts %+v", text, gaps, m.Parts(read, 9))
		}
	}
}

func TestAnyTextHasItsGaps(t *testing.T) {
	words := strings.Fields("if else switch case default goto ( ) { } : ; ! == = || && p NULL malloc unlikely # \"")
	rapid.Check(t, func(t *rapid.T) {
		line := func() string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 9).Draw(t, "words"), " ")
		}
		m, read := marked(" " + line() + "\n?" + line() + "\n!" + line())
		if gaps := m.Gaps(read); len(gaps) != 1 || gaps[0].Line != 4 {
			t.Errorf("the gaps are %+v", gaps)
		}
	})
}

func TestAGapIsNotLaidToAnothersGuard(t *testing.T) {
	m, read := marked("?if (a)\n!return 0;\nstop();\n!x();")
	if gaps := m.Gaps(read); len(gaps) != 2 || gaps[0].Guard != "if (a)" || gaps[1].Guard != "" {
		t.Errorf("the gaps are %+v", gaps)
	}
}
