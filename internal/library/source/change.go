package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sourcegraph/go-diff/diff"

	"harrow/internal/base/sandbox"
)

// Change is how a snapshot differs from an earlier commit.
type Change struct {
	Base  string      // the hash of that commit
	Tree  sandbox.Dir // holds its files
	Files []ChangedFile
}

// ChangedFile is a file that is new or edited. Where lines were only deleted, the next one counts as changed.
type ChangedFile struct {
	Name  string
	Lines []int // in order
}

// Since compares the snapshot in now, which is of the commit head, with the commit at which that left ref. So
// what has happened on ref meanwhile is not taken for a change. The files of then go into tree.
func (h History) Since(ctx context.Context, ref, head string, now, tree sandbox.Dir) (Change, error) {
	named, err := h.Resolve(ctx, ref)
	if err != nil {
		return Change{}, err
	}
	fork, err := h.Fork(ctx, named, head)
	if err != nil {
		return Change{}, err
	}
	change := Change{Base: cmp.Or(fork, named), Tree: tree}
	if err := h.Fetch(ctx, change.Base, tree); err != nil {
		return change, fmt.Errorf("reading %s: %w", ref, err)
	}
	change.Files, err = compare(ctx, h.repo.box, tree, now)
	return change, err
}

func compare(ctx context.Context, box *sandbox.Box, before, after sandbox.Dir) (changed []ChangedFile, err error) {
	var output bytes.Buffer
	result, err := box.Run(ctx, sandbox.Command{
		Args:    []string{"git", "-c", "core.quotePath=false", "diff", "--no-index", "--no-prefix", "--unified=0", "--find-renames", "--ignore-cr-at-eol", box.Path(before), "."},
		Env:     []string{"GIT_CEILING_DIRECTORIES=" + path.Dir(box.Path(after))},
		WorkDir: box.Path(after), Read: []sandbox.Dir{before, after}, Stdout: &output,
	})
	if err != nil {
		return nil, err
	}
	if differs := result.ExitCode == 1 && result.Breach.Limit == ""; !differs && !result.OK() {
		return nil, result.Err("git diff")
	}
	files, err := diff.ParseMultiFileDiff(output.Bytes())
	for _, file := range files {
		name, stays := strings.CutPrefix(file.NewName, "./")
		var lines []int
		for _, hunk := range file.Hunks {
			if hunk.NewLines == 0 {
				lines = append(lines, int(hunk.NewStartLine)+1)
			}
			for i := range hunk.NewLines {
				lines = append(lines, int(hunk.NewStartLine+i))
			}
		}
		if stays && len(lines) > 0 {
			changed = append(changed, ChangedFile{name, slices.Compact(lines)})
		}
	}
	return changed, err
}

// Diff returns what a commit changed in the project's folder, as `git apply` takes it.
func (h History) Diff(ctx context.Context, hash string) (string, error) {
	var output strings.Builder
	command := h.repo.command("diff-tree", "--patch", "--binary", "--root", "--relative", "--no-renames", "--no-commit-id", "--diff-merges=first-parent", hash)
	command.Stdout = &output
	err := h.repo.run(ctx, command)
	return output.String(), err
}
