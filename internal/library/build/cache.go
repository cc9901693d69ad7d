package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"harrow/internal/base/sandbox"
)

// maxCacheBytes is what Record trims the cache to. Trees hold their own links to the objects
// that they use, so trimming never breaks one.
const maxCacheBytes = 1 << 30

// job is one file to compile.
type job struct {
	args    []string // the compiler, its options and the file
	env     []string
	workDir string
	// pinned keeps other trees from sharing the object, because its paths must all be of one tree.
	pinned bool
	// cpuSeconds, if set, ends the compiler. Unlike a deadline it does not depend on the machine's load.
	cpuSeconds int
}

// compiler compiles against one tree, through the cache. For each command the cache holds the
// list of files that it read last time, and objects named after the command and those files' contents.
type compiler struct {
	*Builder
	tree      Tree
	mounts    []sandbox.Dir
	namesakes map[string][]string // the tree's headers by base name
	digests   sync.Map            // by path
}

// treeMark stands for the tree's folder in keys and lists, so that trees share objects.
const treeMark = "\x01"

func (c *compiler) portable(text string) string {
	return strings.ReplaceAll(text, c.Box.Path(c.tree.Work)+"/", treeMark)
}

func (b *Builder) cacheDir() sandbox.Dir { return cmp.Or(b.Cache, "work/objects") }

// object returns the object of the first of the jobs that compiles, as a file in the folder
// into. If none does, the result says why.
func (c *compiler) object(ctx context.Context, into sandbox.Dir, jobs ...job) (object sandbox.File, result sandbox.Result, err error) {
	for _, j := range jobs {
		command, list := c.identify(j)
		if inputs, err := c.Box.ReadFile(list, maxTextFile); err == nil {
			name := c.objectName(command, string(inputs))
			if c.take(name, into) == nil {
				return into.File(name), result, errors.Join(c.touch(list), c.touch(c.cacheDir().File(name)))
			}
		}
	}
	for _, j := range jobs {
		if object, result, err = c.compile(ctx, j, into); err != nil || result.OK() {
			break
		}
	}
	return object, result, err
}

// identify returns all that matters of a job bar its inputs, and the file that lists those.
func (c *compiler) identify(j job) (command string, list sandbox.File) {
	command = strings.Join(slices.Concat(j.env, j.args, []string{j.workDir, c.Box.Path(""), c.Tools.LLVM, stamp(j.args[0])}), "\x00")
	if !j.pinned {
		command = c.portable(command)
	}
	return command, c.cacheDir().File(fmt.Sprintf("%.16x.inputs", sha256.Sum256([]byte(command))))
}

func (c *compiler) compile(ctx context.Context, j job, into sandbox.Dir) (object sandbox.File, result sandbox.Result, err error) {
	command, list := c.identify(j)
	if j.cpuSeconds > 0 {
		j.args = append([]string{"prlimit", fmt.Sprintf("--cpu=%d", j.cpuSeconds)}, j.args...)
	}
	scratch, err := c.Box.Scratch("compile")
	if err != nil {
		return object, result, err
	}
	defer c.Box.Discard(scratch, &err)
	output, rule := scratch.File("unit.o"), scratch.File("unit.d")
	result, err = c.runTool(ctx, sandbox.Command{
		Args: slices.Concat(j.args, []string{"-c", "-o", c.Box.FilePath(output), "-MD", "-MF", c.Box.FilePath(rule)}),
		Env:  j.env, WorkDir: j.workDir, Read: c.mounts, Write: []sandbox.Dir{scratch},
	})
	if err != nil || !result.OK() {
		return object, result, err
	}
	text, err := c.Box.ReadFile(rule, maxTextFile)
	if err != nil {
		return object, result, err
	}
	inputs := strings.Join(collect(prerequisites(string(text)), func(name string) string { return c.portable(absolute(j.workDir, name)) }), "\n")
	name := c.objectName(command, inputs)
	if err := c.publish(output, c.cacheDir().File(name)); err != nil {
		return object, result, err
	}
	return into.File(name), result, errors.Join(c.Box.WriteFile(list, []byte(inputs)), c.take(name, into))
}

func (c *compiler) objectName(command, inputs string) string {
	sum := sha256.New()
	sum.Write([]byte(command))
	for input := range strings.SplitSeq(inputs, "\n") {
		// A new header of the same name may now be found first.
		sum.Write(fmt.Appendln(nil, input, c.digest(input), c.namesakes[path.Base(input)]))
	}
	return fmt.Sprintf("%.16x.o", sum.Sum(nil))
}

// digest identifies the contents of a file of the workspace, or the version of one of the system's.
func (c *compiler) digest(input string) string {
	known, ok := c.digests.Load(input)
	if ok {
		return known.(string)
	}
	file := strings.Replace(input, treeMark, c.Box.Path(c.tree.Work)+"/", 1)
	digest := stamp(file)
	for _, dir := range c.mounts {
		if name, inside := c.Box.Within(dir, file); inside {
			data, err := c.Box.ReadFile(dir.File(name), maxCacheBytes)
			if digest = fmt.Sprintf("%x", sha256.Sum256(data)); err != nil {
				digest = time.Now().String() // what cannot be read is never taken to be unchanged
			}
			break
		}
	}
	c.digests.Store(input, digest)
	return digest
}

func stamp(hostPath string) string {
	info, err := os.Stat(hostPath)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// take gives a cached object a second name.
func (b *Builder) take(name string, into sandbox.Dir) error {
	err := os.Link(b.Box.HostFile(b.cacheDir().File(name)), b.Box.HostFile(into.File(name)))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func (b *Builder) touch(file sandbox.File) error {
	return ignoreMissing(os.Chtimes(b.Box.HostFile(file), time.Time{}, time.Now()))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// publish moves what a finished command wrote to a folder that no command writes, in one step.
func (b *Builder) publish(from, to sandbox.File) error {
	info, err := os.Lstat(b.Box.HostFile(from))
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: %w", from.Name, sandbox.ErrNotRegular)
	}
	if err := os.MkdirAll(filepath.Dir(b.Box.HostFile(to)), 0o700); err != nil {
		return err
	}
	return os.Rename(b.Box.HostFile(from), b.Box.HostFile(to))
}

// trimCache removes what was used longest ago, until the rest fits.
func (b *Builder) trimCache(limit int64) error {
	entries, err := os.ReadDir(b.Box.Host(b.cacheDir()))
	if err != nil {
		return ignoreMissing(err)
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // else it has just been renamed
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if limit -= file.Size(); limit < 0 {
			err = errors.Join(err, b.Box.RemoveFile(b.cacheDir().File(file.Name())))
		}
	}
	return err
}

var (
	makeWord     = regexp.MustCompile(`(?:\\[ #]|\S)+`)
	makeUnescape = strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$").Replace
)

// prerequisites reads the rule that clang's -MD writes.
func prerequisites(rule string) []string {
	_, files, _ := strings.Cut(strings.ReplaceAll(rule, "\\\n", " "), ": ")
	return collect(makeWord.FindAllString(files, -1), makeUnescape)
}
