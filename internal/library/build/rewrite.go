package build

import (
	"context"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
)

// source compiles one of a link's sources into the folder.
func (c *compiler) source(ctx context.Context, lib *Library, variant Variant, i instrumentation, s Source, into sandbox.Dir) (sandbox.File, sandbox.Result, error) {
	if s.Rewrite == nil {
		return c.object(ctx, into, c.sourceJob(lib, variant, i, s))
	}
	sanitize := slices.Concat(i.link, []string{"-fsanitize-recover=undefined"})
	emit := []string{"-O0", "-gline-tables-only", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"}
	module, result, err := c.object(ctx, into, c.sourceJob(lib, variant, instrumentation{compile: emit, link: sanitize}, s))
	if err != nil || !result.OK() {
		return module, result, err
	}
	ir, err := c.Box.ReadFile(module, maxCacheBytes)
	if err != nil {
		return module, result, err
	}
	stem := strings.TrimSuffix(module.Name, ".o") + ".rewritten"
	rewritten, object := into.File(stem+".ll"), into.File(stem+".o")
	if err := c.Box.WriteFile(rewritten, s.Rewrite(ir)); err != nil {
		return module, result, err
	}
	result, err = c.runTool(ctx, sandbox.Command{
		Args:  slices.Concat([]string{c.Tools.Clang, "-w", "-O0"}, sanitize, []string{"-c", "-o", c.Box.FilePath(object), c.Box.FilePath(rewritten)}),
		Write: []sandbox.Dir{into},
	})
	return object, result, err
}
