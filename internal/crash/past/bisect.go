package past

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"harrow/internal/base/hint"
	"harrow/internal/base/progress"
	"harrow/internal/crash/finding"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
)

// Bisect finds the commit that brought the witness's finding. good is a ref without it, or "".
func (w *Witness) Bisect(ctx context.Context, history source.History, good string) (finding.Past, error) {
	b := &bisection{Witness: w, history: history, task: progress.Begin(ctx, "bisecting", 0)}
	defer b.task.End()
	head := w.today.Library.Snapshot
	if head.Commit == "" {
		return finding.Past{}, hint.Wrap(errors.New("the source as last fetched belongs to no commit"), "commit it, and run `harrow recheck`")
	}
	if head.Dirty {
		switch result, err := b.test(ctx, head.Commit); {
		case err != nil:
			return finding.Past{}, err
		case result.Outcome == Unknown:
			return finding.Past{}, hint.Wrap(fmt.Errorf("the last commit cannot be tested: %s", result.Why), "commit what it needs, and run `harrow recheck`")
		case result.Outcome != Fails:
			return finding.Past{Answer: finding.Uncommitted, Builds: b.builds}, nil
		}
	}
	s, err := b.begin(ctx, head.Commit, good)
	if err != nil {
		return finding.Past{}, err
	}
	for commit, more := s.next(); more; commit, more = s.next() {
		result, err := b.test(ctx, commit.Hash)
		if err != nil {
			return finding.Past{}, err
		}
		s.mark(commit, result)
	}
	shallow, err := history.Shallow(ctx)
	if err != nil {
		return finding.Past{}, err
	}
	past := s.answer(shallow)
	past.Builds = b.builds
	past.Tag, err = history.FirstTag(ctx, past.Commit.Hash)
	return past, err
}

type bisection struct {
	*Witness
	history source.History
	task    *progress.Task
	builds  int
}

// begin lists the suspects. The user's word on a good commit is tested too, since a wrong one would blame its child.
func (b *bisection) begin(ctx context.Context, head, good string) (s *search, err error) {
	hash := ""
	if good != "" {
		if hash, err = b.history.Resolve(ctx, good); err != nil {
			return nil, err
		}
		switch result, err := b.test(ctx, hash); {
		case err != nil:
			return nil, err
		case result.Outcome == Fails:
			return nil, hint.Wrap(fmt.Errorf("%s has the finding already", good), "give an older commit as good, or none")
		case result.Outcome == Unknown:
			return nil, hint.Wrap(fmt.Errorf("%s cannot be tested: %s", good, result.Why), "give another commit as good, or none")
		}
	}
	commits, err := b.history.Before(ctx, head, hash)
	if len(commits) == 0 && err == nil {
		err = hint.Wrap(fmt.Errorf("%s is not older than the source as last fetched", good), "give a commit from before the finding as good")
	}
	return newSearch(commits), err
}

func (b *bisection) test(ctx context.Context, hash string) (result Result, err error) {
	defer b.task.Part(fmt.Sprintf("%.12s", hash))()
	box := b.today.Library.Box
	dir, err := box.Scratch("past")
	if err != nil {
		return result, err
	}
	defer box.Discard(dir, &err)
	if err := b.history.Fetch(ctx, hash, dir.Join("source")); errors.Is(err, source.ErrNoCode) {
		return Result{Lacks, "it " + source.ErrNoCode.Error()}, nil
	} else if err != nil {
		return Result{Unknown, err.Error()}, ctx.Err()
	}
	b.builds++
	library, err := Build(ctx, b.today.Library, build.Tree{Source: dir.Join("source"), Work: dir.Join("build")})
	if failure, failed := errors.AsType[*build.Error](err); failed {
		return Result{Unknown, "it does not build: " + failure.Reason}, nil
	} else if err != nil {
		return Result{Unknown, err.Error()}, ctx.Err()
	}
	return b.Ask(ctx, library)
}

// answer says what is known once no commit is left to test.
func (s *search) answer(shallow bool) finding.Past {
	past, doubts := finding.Past{Answer: finding.OneCommit, Commit: s.suspects[0]}, s.suspects[1:]
	untestable := slices.ContainsFunc(doubts, func(c source.Commit) bool { return s.skipped[c.Hash].Outcome == Unknown })
	switch {
	case len(doubts) > 0 && (untestable || s.passed):
		past.Answer, past.Untested, past.Oldest, past.Why = finding.Range, len(doubts), doubts[len(doubts)-1], s.skipped[doubts[0].Hash].Why
	case len(doubts) > 0:
		past.Answer = finding.WithItsCalls
	case len(past.Commit.Parents) > 0:
	case shallow:
		past.Answer = finding.BeyondShallow
	default:
		past.Answer = finding.FirstCommit
	}
	return past
}
