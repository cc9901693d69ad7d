package build

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"harrow/internal/base/ctext"
	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/source"
)

var (
	includeLine   = regexp.MustCompile(`(?m)^(?:\x{FEFF})?[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]`)
	privateHeader = regexp.MustCompile(`(?i)(^|[/_.-])(priv(ate)?|internals?|impl|details?)[/_.-]|(priv|[_-]int|_p)\.h\w*$`)
	// packageFlags are the compiler options in a pkg-config file.
	packageFlags = regexp.MustCompile(`(?m)^(?:Cflags:|includedir=)(.*)`)
)

// offer is what a project presents as its interface, before any of it is compiled.
type offer struct {
	headers     []Header
	includeDirs []string
	defines     []string
}

// findHeaders fills in the library's language, headers, include folders and flags.
func (r *recording) findHeaders(ctx context.Context, objects []*object) error {
	r.parts = r.readBy(objects)
	offered, err := r.installedHeaders()
	if err != nil {
		return err
	}
	switch {
	case len(r.recipe.Headers) > 0:
		if offered, err = r.namedHeaders(offered); err != nil {
			return err
		}
	case len(offered.headers) == 0:
		offered = r.spell(r.guessHeaders(objects))
	}
	return r.proveHeaders(ctx, offered, objects)
}

// forwarders is a folder laid out like the installed include folder, whose files include
// their originals. Harnesses so spell headers as users do, and reports name the project's files.
func (r *recording) forwarders() sandbox.Dir { return r.tree.Work.Join("include") }

func (r *recording) installedHeaders() (offered offer, err error) {
	subfolders, defines := r.readPackageFiles()
	byBase := map[string][]string{}
	for _, name := range r.files {
		byBase[path.Base(name)] = append(byBase[path.Base(name)], name)
	}
	for _, name := range r.installed {
		_, spelling, ok := cutInclude(name)
		if !ok {
			continue
		}
		original := r.original(name, byBase[path.Base(name)])
		if err := r.Box.WriteFile(r.forwarders().File(spelling), fmt.Appendf(nil, "#include \"%s\"\n", r.path(original))); err != nil {
			return offer{}, err
		}
		if i := slices.IndexFunc(subfolders, func(folder string) bool { return below(folder, spelling) }); i >= 0 {
			spelling = strings.TrimPrefix(spelling, subfolders[i]+"/")
			offered.includeDirs = append(offered.includeDirs, r.Box.Path(r.forwarders().Join(subfolders[i])))
		}
		if source.IsHeader(name) && !slices.ContainsFunc(offered.headers, func(h Header) bool { return h.File == original }) {
			offered.headers = append(offered.headers, Header{File: original, Include: spelling})
		}
	}
	offered.headers = prefer(offered.headers, func(h Header) bool { return !source.IsVendored(h.File) && !source.InExerciseFolder(h.File) })
	offered.includeDirs, offered.defines = unique(append(offered.includeDirs, r.Box.Path(r.forwarders()))), defines
	return offered, nil
}

// readPackageFiles returns what pkg-config would give users: folders below include, the
// deepest first, and macros.
func (r *recording) readPackageFiles() (subfolders, defines []string) {
	for _, name := range filter(r.installed, func(name string) bool { return path.Ext(name) == ".pc" }) {
		for _, word := range strings.Fields(strings.Join(captures(packageFlags, r.text(name)), " ")) {
			if strings.HasPrefix(word, "-D") && !strings.ContainsAny(word, "$@") {
				defines = append(defines, word)
			} else if _, folder, ok := cutInclude(strings.Replace(word, "${includedir}", "/include", 1)); ok && folder != "" {
				subfolders = append(subfolders, path.Clean(folder))
			}
		}
	}
	slices.SortStableFunc(subfolders, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return subfolders, unique(defines)
}

// original returns the file of which an installed one is a copy, the project's own if it can.
func (r *recording) original(installed string, namesakes []string) string {
	text := r.text(installed)
	twins := filter(namesakes, func(name string) bool { return r.text(name) == text })
	twins = prefer(twins, func(name string) bool { return !below(buildFolder, name) })
	return append(prefer(twins, func(name string) bool { return !isAside(name) }), installed)[0]
}

// cutInclude splits a name after its first folder called include.
func cutInclude(name string) (folder, rest string, ok bool) {
	_, rest, ok = strings.Cut("/"+name, "/include/")
	return strings.TrimSuffix(name, "/"+rest), rest, ok
}

// namedHeaders follows the recipe, which gives patterns for files, or names as users include them.
func (r *recording) namedHeaders(installed offer) (offer, error) {
	named := offer{includeDirs: installed.includeDirs, defines: installed.defines}
	var others []string
	for _, pattern := range r.recipe.Headers {
		headers := filter(installed.headers, func(h Header) bool { return source.Match(pattern, h.File) || pattern == h.Include })
		files := filter(r.files, func(name string) bool { return name == pattern || source.IsHeader(name) && source.Match(pattern, name) })
		if len(headers)+len(files) == 0 {
			files = filter(r.files, func(name string) bool { return strings.HasSuffix(name, "/"+pattern) && !isAside(name) })
		}
		if len(headers)+len(files) == 0 {
			return offer{}, hint.Wrap(fmt.Errorf("no header matches %q", pattern), "build.headers in harrow.yaml takes paths from the project's top")
		}
		named.headers = append(named.headers, headers...)
		others = append(others, filter(files, func(name string) bool {
			return !slices.ContainsFunc(headers, func(h Header) bool { return h.File == name })
		})...)
	}
	spelled := r.spell(unique(others))
	named.headers, named.includeDirs = unique(append(named.headers, spelled.headers...)), append(named.includeDirs, spelled.includeDirs...)
	return named, nil
}

// guessHeaders finds the interface of a project that installs none.
func (r *recording) guessHeaders(objects []*object) []string {
	headers := filter(r.sources, func(name string) bool {
		return source.IsHeader(name) && !source.InExerciseFolder(name) && !source.IsVendored(name) && !foreignPlatform.MatchString(name)
	})
	if len(objects) > 0 {
		defined := definedNames(objects)
		headers = filter(headers, func(name string) bool {
			return r.mentions(name, defined) || inIncludeFolder(name) || slices.Contains(r.wouldInstall, path.Base(name)) ||
				slices.ContainsFunc(objects, func(o *object) bool { return strings.HasPrefix(o.File, buildFolder+"/"+name+".") })
		})
		// Of several headers with one name, the library's is the one that it was compiled with.
		read, readNames := r.parts, map[string]string{}
		for name := range read {
			readNames[path.Base(name)] = name
		}
		headers = filter(headers, func(name string) bool {
			other, rivalled := readNames[path.Base(name)]
			return read[name] || !rivalled || inIncludeFolder(name) && !inIncludeFolder(other) && r.text(name) == r.text(other)
		})
	}
	if announced := filter(headers, func(name string) bool { return slices.Contains(r.wouldInstall, path.Base(name)) }); len(announced) > 0 {
		return announced
	}
	if r.lib.Program {
		return headers
	}
	headers = prefer(headers, func(name string) bool { return !sideline.MatchString(name) })
	headers = prefer(headers, func(name string) bool { return !privateHeader.MatchString(name) })
	if slices.ContainsFunc(headers, inIncludeFolder) {
		return filter(headers, inIncludeFolder)
	}
	used := r.usedHeaders()
	return prefer(headers, func(name string) bool { return used[path.Base(name)] })
}

func inIncludeFolder(name string) bool { return strings.Contains("/"+name, "/include/") }

// spell names headers from their include folder, or else from the folder that they share.
func (r *recording) spell(files []string) (offered offer) {
	loose := filter(files, func(name string) bool { return !inIncludeFolder(name) })
	for _, name := range files {
		folder, spelling, ok := cutInclude(name)
		if !ok {
			folder = path.Dir(name)
			for slices.ContainsFunc(loose, func(other string) bool { return !below(folder, other) }) {
				folder = path.Dir(folder)
			}
			spelling = strings.TrimPrefix(name, folder+"/")
		}
		offered.headers = append(offered.headers, Header{File: name, Include: spelling})
		offered.includeDirs = unique(append(offered.includeDirs, r.path(folder)))
	}
	return offered
}

// usedHeaders returns the base names that the project's tests, tools and README include.
func (r *recording) usedHeaders() map[string]bool {
	return r.includedBy(filter(r.sources, func(name string) bool {
		isUnit := slices.ContainsFunc(r.lib.Units, func(u Unit) bool { return u.File == name })
		return source.IsCode(name) && !isUnit && !r.parts[name] && !source.IsVendored(name) || strings.EqualFold(source.Stem(name), "readme")
	}))
}

// includedBy returns the base names in the files' #include lines.
func (r *recording) includedBy(files []string) map[string]bool {
	included := map[string]bool{}
	for _, name := range files {
		for _, header := range captures(includeLine, r.text(name)) {
			included[path.Base(header)] = true
		}
	}
	return included
}

// definedNames returns the objects' symbols as a header would write them, without scopes.
func definedNames(objects []*object) map[string]bool {
	names := map[string]bool{}
	for _, o := range objects {
		for _, symbol := range o.strong {
			name := demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams)
			name, _, _ = strings.Cut(name, "[") // an ABI tag
			names[name[strings.LastIndex(name, ":")+1:]] = true
		}
	}
	return names
}

func (r *recording) mentions(file string, names map[string]bool) bool {
	for word := range ctext.Identifiers(r.text(file)) {
		if names[word] {
			return true
		}
	}
	return false
}
