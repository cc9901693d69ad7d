package build

import (
	"regexp"
	"strconv"
	"strings"

	"harrow/internal/base/progress"
)

var (
	ninjaStatus = regexp.MustCompile(`^\[(\d+)/(\d+)\] `)
	sourceName  = regexp.MustCompile(`([\w+-]+\.(?:c|cc|cpp|cxx))\b`)
	checkLine   = regexp.MustCompile(`^(?:-- |[cC]hecking )(.{1,60})`)
)

// watch returns what follows a build tool's output line by line, to say how far it is. Only
// Ninja knows how much there is to do.
func watch(task *progress.Task) func(line string) {
	seen, checks := map[string]bool{}, 0
	return func(line string) {
		file := ""
		if names := captures(sourceName, line); len(names) > 0 {
			file = names[len(names)-1]
		}
		if match := ninjaStatus.FindStringSubmatch(line); match != nil {
			done, _ := strconv.Atoi(match[1]) // digits, by the pattern
			total, _ := strconv.Atoi(match[2])
			task.Set(done, total, "") // it prints a step when that has ended
		} else if match := checkLine.FindStringSubmatch(line); match != nil {
			checks++
			task.Set(checks, 0, printable(strings.TrimSpace(match[1])))
		} else if file != "" && !seen[file] {
			task.Set(len(seen), 0, file)
			seen[file] = true
		}
	}
}
