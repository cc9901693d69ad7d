package build

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"harrow/internal/library/source"
)

// target is something that CMake or Meson can build.
type target struct {
	name            string // as the build tool takes it
	folder          string // that declares it, below the root and with a last slash
	library, shared bool
	installed       bool
	sources         []string // its C and C++ files, below the root
	defines         []string
	flags, link     []string // of a program
}

// adds reports whether the library has code that the other lacks.
func (t target) adds(other target) bool {
	within := func(part, whole []string) bool {
		return !slices.ContainsFunc(part, func(item string) bool { return !slices.Contains(whole, item) })
	}
	if len(t.sources) == 0 || other.shared || !within(t.sources, other.sources) {
		return true
	}
	return !t.shared && (len(t.sources) == len(other.sources) || !within(t.defines, other.defines))
}

// chooseTargets returns the targets that hold the project's library, and notes their sources.
// If there are none, all is to be built, unless the library is all headers.
func (s *session) chooseTargets(all []target) []string {
	s.targets = all
	own := func(t target) bool { return !source.InExerciseFolder(t.folder) && !source.IsVendored(t.folder) }
	installed := func(t target) bool { return t.installed }
	// Whatever a library's folder is called, one that is installed is meant for users.
	libraries := filter(all, func(t target) bool { return t.library && (own(t) || t.installed && !source.IsVendored(t.folder)) })
	programs := filter(all, func(t target) bool {
		return !t.library && slices.ContainsFunc(t.sources, func(name string) bool { return !source.IsExercise(name) && !source.IsVendored(name) })
	})
	chosen := prefer(programs, installed)
	if len(libraries) > 0 && (slices.ContainsFunc(libraries, installed) || !slices.ContainsFunc(programs, installed)) {
		libraries = prefer(prefer(libraries, installed), own)
		chosen = filter(libraries, func(t target) bool {
			return !slices.ContainsFunc(libraries, func(other target) bool { return !t.adds(other) })
		})
		for _, t := range programs {
			s.ofPrograms = append(s.ofPrograms, t.sources...)
		}
		for _, t := range chosen {
			s.intended = unique(append(s.intended, t.sources...))
		}
	}
	// Code that no target has may be built by a command of the project's own.
	files, _ := listNames(s.Box, s.tree.Source, s.recipe.Dir) // begin has listed them
	s.headersOnly = len(chosen) == 0 && !slices.ContainsFunc(files, func(name string) bool {
		return source.IsCode(name) && !source.IsExercise(name) && !isAside(name) && !isProgram(s.text(name))
	})
	return collect(chosen, func(t target) string { return t.name })
}

// codeOf names the C and C++ files among a target's sources.
func (s *session) codeOf(printed []string) (names []string) {
	for _, file := range printed {
		if name, ok := s.Box.Within(s.tree.Root(), absolute(s.path(s.recipe.Dir), file)); ok && source.IsCode(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// fragment is a part of a command, as CMake tells it.
type fragment struct{ Fragment string }

func wordsIn(fragments []fragment) (words []string) {
	for _, f := range fragments {
		split, _ := shellquote.Split(f.Fragment) // what a shell could not read says nothing
		words = append(words, split...)
	}
	return words
}

// cmakeTargets reads CMake's answer to the query. It is false if there is none.
func (s *session) cmakeTargets() (targets []target, ok bool) {
	replies, _ := listNames(s.Box, s.tree.Root(), cmakeAPI+"/reply")
	for _, reply := range replies {
		var t struct {
			Name, Type    string
			Paths         struct{ Source string }
			Install       *struct{}
			CompileGroups []struct {
				Defines                 []struct{ Define string }
				Includes                []struct{ Path string }
				CompileCommandFragments []fragment
			}
			Link    struct{ CommandFragments []fragment }
			Sources []struct {
				Path              string
				CompileGroupIndex *int
			}
		}
		if !strings.HasPrefix(path.Base(reply), "target-") || json.Unmarshal([]byte(s.text(reply)), &t) != nil {
			continue
		}
		var compiled, defines, flags []string
		for _, group := range t.CompileGroups {
			for _, d := range group.Defines {
				defines, flags = append(defines, d.Define), append(flags, "-D"+d.Define)
			}
			for _, include := range group.Includes {
				flags = append(flags, "-I"+include.Path)
			}
			flags = append(flags, wordsIn(group.CompileCommandFragments)...)
		}
		for _, file := range t.Sources {
			if file.CompileGroupIndex != nil {
				compiled = append(compiled, file.Path)
			}
		}
		if library := t.Type == "STATIC_LIBRARY" || t.Type == "SHARED_LIBRARY"; library || len(compiled) > 0 {
			targets = append(targets, target{
				t.Name, t.Paths.Source + "/", library, t.Type == "SHARED_LIBRARY", t.Install != nil, s.codeOf(compiled),
				defines, unique(flags), wordsIn(t.Link.CommandFragments),
			})
		}
	}
	return targets, len(replies) > 0
}

// mesonTargets reads what Meson says of the build that it set up. It is false if it says nothing.
func (s *session) mesonTargets() (targets []target, ok bool) {
	var listed []struct {
		Type      string
		DefinedIn string `json:"defined_in"`
		Filename  []string
		Installed bool
		Groups    []struct{ Sources, Parameters []string } `json:"target_sources"`
	}
	if json.Unmarshal([]byte(s.text(buildFolder+"/meson-info/intro-targets.json")), &listed) != nil {
		return nil, false
	}
	for _, t := range listed {
		var compiled, parameters []string
		for _, group := range t.Groups {
			compiled, parameters = append(compiled, group.Sources...), append(parameters, group.Parameters...)
		}
		if library := strings.HasSuffix(t.Type, " library"); len(t.Filename) > 0 && (library || t.Type == "executable") {
			name, _ := s.Box.Within(s.tree.Root().Join(buildFolder), t.Filename[0])
			file, _ := s.Box.Within(s.tree.Root(), t.DefinedIn)
			targets = append(targets, target{
				name, path.Dir(file) + "/", library, t.Type == "shared library", t.Installed, s.codeOf(compiled),
				filter(parameters, isDefine), normalize(parameters, s.path(buildFolder)), parameters,
			})
		}
	}
	return targets, true
}
