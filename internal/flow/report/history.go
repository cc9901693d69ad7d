package report

import (
	"fmt"

	"harrow/internal/crash/finding"
	"harrow/internal/library/source"
)

// History says what bisecting has shown, or is empty.
func History(p finding.Past) Prose {
	commit := describeCommit(p.Commit)
	var text string
	switch p.Answer {
	case finding.OneCommit:
		text = "It came with " + commit + "."
	case finding.FirstCommit:
		text = "It has been there since the first commit, " + commit + "."
	case finding.WithItsCalls:
		text = "It came with " + commit + ". The commits tried before that one lack the functions that lead to the fault, so the faulting line itself may be older."
	case finding.BeyondShallow:
		text = "It is beyond this shallow clone, whose oldest commit has it already: " + commit + ". Run `git fetch --unshallow`, and bisect again."
	case finding.Range:
		text = fmt.Sprintf("The answer is a range of %d commits. The newest has it: %s. The oldest is %s. The one before the newest cannot be tested, since %s.",
			p.Untested+1, commit, describeCommit(p.Oldest), p.Why)
	case finding.Uncommitted:
		return "It came with changes that were not committed yet: the last commit passes."
	default:
		return ""
	}
	if p.Tag == "" {
		return Prose(fmt.Sprintf("%s No tag holds `%.12s`.", text, p.Commit.Hash))
	}
	return Prose(fmt.Sprintf("%s The first tag that holds `%.12s` is `%s`.", text, p.Commit.Hash, p.Tag))
}

func describeCommit(c source.Commit) string {
	return fmt.Sprintf("`%.12s` (\"%s\", by %s on %s)", c.Hash, c.Subject, c.Author, c.Date)
}
