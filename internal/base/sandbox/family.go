package sandbox

import (
	"github.com/prometheus/procfs"
)

type process struct {
	pid, parent, session int
	depth                int // generations below the session's leader; -1 for an orphan
	resident             int64
}

// family is the session that a command's first process started, and all its descendants.
type family struct {
	leader int
	born   uint64       // when the leader started, in clock ticks; 0 until it has been seen
	elders map[int]bool // processes that started before it, and so need no second look
}

// members lists the family as it is now, parents first.
func (f *family) members() []process {
	var members []process
	children := map[int][]process{}
	for _, p := range f.processes() {
		if p.pid == f.leader && p.session == f.leader {
			members = append(members, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(members); i++ {
		for _, child := range children[members[i].pid] {
			child.depth = members[i].depth + 1
			members = append(members, child)
		}
		delete(children, members[i].pid)
	}
	for _, others := range children {
		for _, p := range others {
			if p.session == f.leader {
				p.depth = -1
				members = append(members, p)
			}
		}
	}
	return members
}

// processes reads all but the elders. Processes come and go, so an error only means that one has gone.
func (f *family) processes() (all []process) {
	listed, _ := procfs.AllProcs()
	elders := make(map[int]bool, len(f.elders)) // a number that has fallen free may be given to a descendant
	for _, p := range listed {
		if f.elders[p.PID] {
			elders[p.PID] = true
			continue
		}
		stat, err := p.Stat()
		switch {
		case err != nil:
		case stat.Starttime < f.born:
			elders[p.PID] = true
		default:
			if p.PID == f.leader && f.born == 0 {
				f.born = stat.Starttime
			}
			all = append(all, process{pid: p.PID, parent: stat.PPID, session: stat.Session, resident: int64(stat.ResidentMemory())})
		}
	}
	f.elders = elders
	return all
}
