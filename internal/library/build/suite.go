package build

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
)

// ErrNoTests says that a project has no tests that Harrow knows how to run.
var ErrNoTests = errors.New("the project has no tests that Harrow can run")

// TestRun is what a project's own tests said.
type TestRun struct {
	Results  []TestResult `json:"results"` // a single one, if the build system does not tell tests apart
	TimedOut bool         `json:"timed_out,omitempty"`
	Tail     string       `json:"tail"` // the end of their output
}

// TestResult is the outcome of one test. Skipped tests have none.
type TestResult struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
}

// Broken names the tests that passed before, and now fail or no longer run.
func (r TestRun) Broken(before TestRun) (names []string) {
	for _, result := range before.Results {
		if result.Passed && !slices.Contains(r.Results, result) {
			names = append(names, result.Name)
		}
	}
	return names
}

// Test builds a fresh copy of tree.Source with its tests, and runs them for at most limit.
// It needs no Record, and disturbs none. The error is ErrNoTests if there are none.
func (b *Builder) Test(ctx context.Context, tree Tree, recipe Recipe, limit time.Duration) (run TestRun, err error) {
	if recipe.System == Bare {
		return TestRun{}, ErrNoTests
	}
	s := &session{Builder: b, tree: Tree{Source: tree.Source, Work: tree.Work.Join("tests")}, recipe: recipe, testing: true}
	defer b.Box.Discard(s.tree.Root(), &err)
	if err := s.begin(ctx); err != nil {
		return TestRun{}, err
	}
	defer s.end(&err)
	if err := systems[recipe.System].build(s, ctx); err != nil {
		return TestRun{}, err
	}
	s.allow(limit)
	return systems[recipe.System].test(s, ctx)
}

// newTestRun adds one overall result where the single ones do not account for the outcome.
func newTestRun(done step, overall string, results []TestResult) TestRun {
	seen := map[string]int{}
	for i, result := range results { // folders may each have a test of one name
		if seen[result.Name]++; seen[result.Name] > 1 {
			results[i].Name += fmt.Sprintf(" (%d)", seen[result.Name])
		}
	}
	if len(results) == 0 || !done.OK() && !slices.ContainsFunc(results, func(r TestResult) bool { return !r.Passed }) {
		results = append(results, TestResult{overall, done.OK()})
	}
	return TestRun{Results: results, TimedOut: done.Breach.Limit == sandbox.TimeLimit, Tail: excerpt(done.Tail(12))}
}

var ctestLine = regexp.MustCompile(`(?m)^\s*\d+/\d+ Test +#\d+: (.+?) \.*\s*(?:\*\*\*)?(Passed|Failed|Skipped|Not Run \(Disabled\)|Not Run|Timeout|Exception)`)

// testCMake runs one test at a time: many suites share files between their tests.
func (s *session) testCMake(ctx context.Context) (TestRun, error) {
	done, err := s.attempt(ctx, nil, "env", "-C", s.path(buildFolder), "ctest")
	if err != nil {
		return TestRun{}, err
	}
	var results []TestResult
	for _, match := range ctestLine.FindAllStringSubmatch(done.Output, -1) {
		if match[2] != "Skipped" && match[2] != "Not Run (Disabled)" {
			results = append(results, TestResult{match[1], match[2] == "Passed"})
		}
	}
	if len(results) == 0 && done.Breach.Limit == "" {
		return TestRun{}, ErrNoTests
	}
	return newTestRun(done, "ctest", results), nil
}

func (s *session) testMeson(ctx context.Context) (TestRun, error) {
	// Tests are often left out of the default target. One that does not build fails below.
	if _, err := s.attempt(ctx, nil, "ninja", "-C", s.path(buildFolder), "-k0", s.parallel(), "meson-test-prereq"); err != nil {
		return TestRun{}, err
	}
	done, err := s.attempt(ctx, nil, "meson", "test", "-C", s.path(buildFolder), "--no-rebuild", "--num-processes", fmt.Sprint(s.jobs()))
	if err != nil {
		return TestRun{}, err
	}
	var results []TestResult
	for line := range strings.Lines(s.text(buildFolder + "/meson-logs/testlog.json")) {
		var test struct{ Name, Result string }
		if json.Unmarshal([]byte(line), &test) == nil && test.Result != "SKIP" {
			results = append(results, TestResult{test.Name, test.Result == "OK" || test.Result == "EXPECTEDFAIL"})
		}
	}
	if len(results) == 0 && done.OK() {
		return TestRun{}, ErrNoTests
	}
	return newTestRun(done, "meson test", results), nil
}

var (
	automakeLine  = regexp.MustCompile(`(?m)^(PASS|XFAIL|FAIL|XPASS|ERROR): (\S+)$`)
	automakeTests = regexp.MustCompile(`(?m)^\s*(TESTS\s*\+?=|check(-local)?\s*:)`)
	// noSuchGoal also covers a folder that has the goal's name.
	noSuchGoal = regexp.MustCompile(`(?m)^make: (\*\*\* No rule to make target '(check|test)'\.|Nothing to be done for '(check|test)'|'(check|test)' is up to date|\*\*\* No targets)`)
)

func (s *session) testMake(ctx context.Context) (TestRun, error) {
	goals := []string{"check", "test"}
	if s.has("Makefile.am") && s.recipe.System == Autotools { // Automake always has a check goal, if only an empty one
		files, err := listNames(s.Box, s.tree.Root(), s.recipe.Dir)
		if err != nil {
			return TestRun{}, err
		}
		if !slices.ContainsFunc(files, func(name string) bool { return path.Ext(name) == ".am" && automakeTests.MatchString(s.text(name)) }) {
			goals = goals[1:]
		}
	}
	for _, goal := range goals {
		done, err := s.attempt(ctx, nil, s.makeCommand(goal)...)
		if err != nil {
			return TestRun{}, err
		}
		if !noSuchGoal.MatchString(done.Output) {
			return newTestRun(done, "make "+goal, collect(automakeLine.FindAllStringSubmatch(done.Output, -1), func(match []string) TestResult {
				return TestResult{match[2], match[1] == "PASS" || match[1] == "XFAIL"}
			})), nil
		}
	}
	return TestRun{}, ErrNoTests
}
