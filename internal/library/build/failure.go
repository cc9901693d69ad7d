package build

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ianlancetaylor/demangle"
	"github.com/kballard/go-shellquote"

	"harrow/internal/base/hint"
)

// Error is a project's build that gave no library. Its hint holds the command, the tail,
// the log's path and the cure.
type Error struct {
	System  System
	Reason  string // one line
	Command string // the one that failed, if any did
	Log     string // host path of the whole log
	Tail    string // the log's most telling lines
}

func (e *Error) Error() string { return fmt.Sprintf("the %s build failed: %s", e.System, e.Reason) }

const (
	noHeaders = "no header declares the library's functions"

	generalCure = "say how to build it under build: in harrow.yaml (system, dir, options, flags or commands)"
	installCure = "install its development package (`apt-cache search %s` finds it), or give its folder under read_only in a --config file"
)

// fail explains why the build gave no library, by the step's output if that tells, else by the reason.
func (s *session) fail(done step, reason string) error {
	found := diagnose(done.Output, s.Network)
	switch {
	case done.Breach.Limit != "":
		found = diagnosis{"it was stopped: " + done.Breach.String(), "build less of the project, with options or commands under build: in harrow.yaml"}
	case reason == noHeaders:
		found.cure = "name the public headers under build.headers in harrow.yaml"
	}
	e := &Error{
		System: s.recipe.System, Reason: printable(cmp.Or(found.cause, reason)), Command: done.command,
		Log: s.Box.HostFile(s.logFile()), Tail: excerpt(done.Output),
	}
	var advice []string
	if e.Command != "" {
		advice = append(advice, "command: "+printable(e.Command), e.Tail)
	}
	advice = append(advice, "whole log: "+e.Log, printable(cmp.Or(found.cure, generalCure)))
	return hint.Wrap(e, "%s", strings.Join(filter(advice, func(line string) bool { return line != "" }), "\n"))
}

type diagnosis struct{ cause, cure string }

var download = regexp.MustCompile(`(?i)(could ?n.t|could not|unable to) resolve (host|proxy)|failure in name resolution|name or service not known|` +
	`network is unreachable|(failed to|could ?n.t|could not) connect to|subproject downloading is disabled|error: downloading|each download failed`)

// symptoms are what build tools print when something is missing. The group is its name.
var symptoms = []struct {
	pattern     *regexp.Regexp
	cause, cure string
}{
	{regexp.MustCompile(`(?m)^\s+Could NOT find (\S+)|package configuration file provided by\s+"([^"]+)"|` +
		`ERROR: (?:Dependency|C(?:\+\+)? (?:shared or static )?library) ["']([^"']+)["'] not found`),
		"it needs %s, which is not installed", installCure},
	{regexp.MustCompile(`fatal error: '([^']+)' file not found`),
		"the header %s is missing", "install the package that has it (`apt-file search %s` finds it), or add its folder to build.flags in harrow.yaml"},
	{regexp.MustCompile(`(?:cannot find|unable to find library) -l([\w.+-]+)`), "it needs the library %s, which is not installed", installCure},
	{regexp.MustCompile(`No package '([^']+)' found|Package '([^']+)', required by '[^']+', not found|required packages were not found:\s+- (\S+)`),
		"it needs %s, which is not installed", installCure},
	{regexp.MustCompile(`(?m)configure: error: (.+)`), "configure says: %s", ""},
	{regexp.MustCompile(`(?m)([\w.+-]+): (?:command )?not found$|^g?make(?:\[\d+\])?: ([\w.+-]+): No such file|ERROR: Program '([^']+)' not found|Can't exec "([^"]+)"`),
		"it needs the program %s, which is not installed", "install it (`apt-cache search %s` finds its package); builds see only /usr and /bin"},
	{regexp.MustCompile(`^CMake Error.*\n((?:  .+\n)+)`), "CMake says: %.200s", ""},
	{regexp.MustCompile(`^ERROR: (.+)`), "Meson says: %s", ""},
	{undefinedName, "the library needs %s, which nothing defines", "name the system library that has %s under build.link in harrow.yaml"},
}

func diagnose(output string, network bool) diagnosis {
	if download.MatchString(output) {
		if network {
			return diagnosis{"a download failed", "check the connection, or install what the build downloads"}
		}
		return diagnosis{"it tries to download, and the sandbox has no network", "if you trust the project, run again with --build-network"}
	}
	output = fatalPart(output)
	for _, symptom := range symptoms {
		if match := symptom.pattern.FindStringSubmatch(output); match != nil {
			name := demangle.Filter(strings.Join(strings.Fields(cmp.Or(match[1:]...)), " "))
			return diagnosis{fmt.Sprintf(symptom.cause, name), strings.ReplaceAll(symptom.cure, "%s", shellquote.Join(name))}
		}
	}
	return diagnosis{}
}

var (
	fatalStart = regexp.MustCompile(`CMake Error|configure: error:|\bERROR: |(?m:^FAILED: )|: (?:fatal )?error: `)
	makeGaveUp = regexp.MustCompile(`(?m)^g?make(?:\[\d+\])?: \*\*\* `)
	// packageCheck is CMake's pkg_check_modules, which names what it lacks before its error.
	packageCheck = regexp.MustCompile(`^CMake Error at \S*FindPkgConfig`)
)

// fatalPart cuts off what a build printed before the failure that stopped it. Builds look for
// many things that they can do without, and complain of each.
func fatalPart(output string) string {
	lastLines := func(end, n int) int {
		for ; n >= 0 && end >= 0; n-- {
			end = strings.LastIndexByte(output[:end], '\n')
		}
		return end + 1
	}
	start, gaveUp := fatalStart.FindStringIndex(output), makeGaveUp.FindStringIndex(output)
	switch {
	case gaveUp != nil && (start == nil || gaveUp[0] < start[0]):
		// The command's own complaint comes first. Automake's wrapper adds a paragraph to it.
		if wrapped := strings.LastIndex(output[:gaveUp[0]], "' is missing on your system"); wrapped >= 0 {
			return output[lastLines(wrapped, 1):]
		}
		return output[lastLines(gaveUp[0], 1):]
	case start == nil:
		return output
	case packageCheck.MatchString(output[start[0]:]):
		return output[max(strings.LastIndex(output[:start[0]], "-- Checking for"), 0):]
	case output[start[0]] == ':' && strings.HasSuffix(output[:start[0]], "autoreconf"): // which only says that a tool of its own failed
		return output[lastLines(start[0], 1):]
	case output[start[0]] == ':':
		return output[lastLines(start[0], 0):]
	}
	return output[start[0]:]
}

var errorLine = regexp.MustCompile(`(?i)\berror:|CMake Error|\*\*\* `)

// excerpt returns the lines from the first error on, or else the last ones. A build that
// keeps going ends with consequences.
func excerpt(output string) string {
	const maxLines, maxWidth = 12, 300
	lines := filter(strings.Split(output, "\n"), func(line string) bool { return strings.TrimSpace(line) != "" })
	start := max(len(lines)-maxLines, 0)
	if first := slices.IndexFunc(lines, errorLine.MatchString); first >= 0 {
		start = min(start, max(first-1, 0))
	}
	lines = lines[start:min(start+maxLines, len(lines))]
	return strings.Join(collect(lines, func(line string) string { return fmt.Sprintf("%.*s", maxWidth, printable(line)) }), "\n")
}

// complaint is the line of a failed command that says most, where no symptom is known.
func complaint(done step) string {
	output := strings.TrimSpace(done.Output)
	line := output[strings.LastIndexByte(output, '\n')+1:]
	if at := makeGaveUp.FindStringIndex(output); at != nil {
		line = firstLine(output[at[0]:])
	}
	return strings.TrimSuffix(fmt.Sprintf("the build ended with status %d after: %.200s", done.ExitCode, line), " after: ")
}

// printable keeps a project's words from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
