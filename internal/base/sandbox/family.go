package sandbox

import (
	"os"
	"strconv"
	"strings"
)

type process struct {
	pid, parent, session int
	depth                int // generations below the session's leader; -1 for an orphan
	resident             int64
}

// familyOf lists the session that leader started and all its descendants, parents first.
func familyOf(leader int) []process {
	var family []process
	children := map[int][]process{}
	for _, p := range processes() {
		if p.pid == leader && p.session == leader {
			family = append(family, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(family); i++ {
		for _, child := range children[family[i].pid] {
			child.depth = family[i].depth + 1
			family = append(family, child)
		}
		delete(children, family[i].pid)
	}
	for _, others := range children {
		for _, p := range others {
			if p.session == leader {
				p.depth = -1
				family = append(family, p)
			}
		}
	}
	return family
}

func processes() []process {
	entries, _ := os.ReadDir("/proc") // a partial listing is as good as the next poll's
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		// The program's name may hold anything; the fields of proc_pid_stat(5) follow it.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) < 22 {
			continue
		}
		number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
		all = append(all, process{pid: pid, parent: number(1), session: number(3), resident: int64(number(21) * os.Getpagesize())})
	}
	return all
}
