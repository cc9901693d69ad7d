package build

import (
	"context"
	"path"
	"slices"

	"harrow/internal/library/source"
)

// onlyExercises reports whether a source is surely a test or an example, or there to serve them.
func (s *session) onlyExercises(name string) bool {
	return source.InExerciseFolder(name) || source.IsVendored(name) || source.IsExercise(name) && isProgram(s.text(name))
}

// spotHeadersOnly finds out whether make would build nothing but tests and examples. The names of
// the sources propose that, and a rehearsal must show no library and no code that is yet to be generated.
func (s *session) spotHeadersOnly(ctx context.Context) error {
	files, err := listNames(s.Box, s.tree.Root(), ".")
	if err != nil || s.testing || slices.ContainsFunc(files, func(name string) bool { return source.IsCode(name) && !s.onlyExercises(name) }) {
		return err
	}
	planned, err := s.rehearse(ctx)
	present := collect(files, path.Base)
	s.headersOnly = !slices.ContainsFunc(wordsOf(planned.Output), func(word string) bool {
		exists := func(name string) bool {
			matches, _ := path.Match(path.Base(word), name) // what is no pattern names nothing
			return matches
		}
		return libraryFile.MatchString(word) || path.Ext(word) == ".la" ||
			(source.IsCode(word) || source.IsHeader(word)) && !slices.ContainsFunc(present, exists)
	})
	return err
}

// builtOnlyExercises reports whether a makefile that had to be run has shown a library of headers after all.
func (r *recording) builtOnlyExercises(compiles []compile) bool {
	return (r.recipe.System == Make || r.recipe.System == Autotools) && !r.broken &&
		!slices.ContainsFunc(r.sources, func(name string) bool { return source.IsCode(name) && !isAside(name) && !r.onlyExercises(name) }) &&
		!slices.ContainsFunc(compiles, func(c compile) bool { return !r.onlyExercises(c.File) }) &&
		!slices.ContainsFunc(r.installed, libraryFile.MatchString) &&
		!slices.ContainsFunc(r.files, func(name string) bool { return libraryFile.MatchString(name) && !source.IsExercise(name) })
}

// headerCompiles returns the units that a library of headers needs. Most need none.
func (r *recording) headerCompiles() ([]compile, error) {
	_, headers := r.ownFiles()
	units, err := r.implementHeaders(filter(headers, func(name string) bool { return !source.IsVendored(name) }), nil)
	return r.makeUp(units, headers), err
}
