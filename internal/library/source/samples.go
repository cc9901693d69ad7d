package source

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
)

// Bounds of the list of samples. Callers replay every one, and large inputs fuzz slowly.
const (
	maxSamples     = 2000
	maxSampleBytes = 256 << 10
	maxTotalBytes  = 32 << 20
)

var (
	dataFolder = regexp.MustCompile(`(?i)(^|[/_.-])(corpus|corpora|seeds?|inputs?|data|fixtures?|resources?|files|cases|assets)([_.-][^/]*)?/`)
	// apparatus is never an input, wherever it lies.
	apparatus = regexp.MustCompile(`(?i)(^|/)(\.[^/]+|(gnu)?makefile[^/]*|cmakelists\.txt|meson[_.][^/]*|configure|` +
		`(readme|license|licence|copying|changelog|changes|authors|news|todo|install|thanks)([._-][^/]*)?)$|(^|/)\.(git[^/]*|deps|circleci)/|` +
		`\.(am|ac|m4|mk|cmake|[ch]\.in|pc\.in|cmake\.in|inc|inl|ipp|tcc|dict|options|o|lo|la|a|so|pyc|sln|vcx?proj|filters|pbxproj|supp)$`)
	// prose is documentation or a script, unless it lies among data: some library parses each of these.
	prose = regexp.MustCompile(`(?i)\.(md|rst|adoc|txt|html?|css|js|tex|texi|pdf|man|[1-9]|pot?|gmo|sh|bash|bat|cmd|ps1|py|pl|rb|awk|sed|in|def|map|sym|rc|s|asm)$|(^|/)[^./]*$`)
)

// Samples lists the files that are likely to be inputs of the library, best first. Files of
// one folder and extension tend to be alike, so such groups take turns.
func Samples(box *sandbox.Box, root sandbox.Dir) ([]sandbox.Entry, error) {
	files, err := box.Files(root, ".")
	if err != nil {
		return nil, err
	}
	type candidate struct {
		sandbox.Entry
		tier, turn int
	}
	var candidates []candidate
	turns := map[string]int{}
	slices.SortStableFunc(files, func(a, b sandbox.Entry) int { return cmp.Compare(a.Size, b.Size) })
	for _, f := range files {
		if tier, ok := sampleTier(f); ok {
			group := sampleGroup(f.Name)
			candidates = append(candidates, candidate{f, tier, turns[group]})
			turns[group]++
		}
	}
	// A lower tier joins in later, so that a huge corpus does not shut out everything else.
	const headStart = 50
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Compare(a.turn+a.tier*headStart, b.turn+b.tier*headStart)
	})
	var samples []sandbox.Entry
	var total int64
	for _, c := range candidates {
		if len(samples) < maxSamples && total+c.Size <= maxTotalBytes {
			samples, total = append(samples, c.Entry), total+c.Size
		}
	}
	return samples, nil
}

func sampleTier(f sandbox.Entry) (tier int, ok bool) {
	name := f.Name
	if f.Size == 0 || f.Size > maxSampleBytes || IsCode(name) || IsHeader(name) || apparatus.MatchString(name) {
		return 0, false
	}
	amongData := dataFolder.MatchString(name)
	amongTests := InExerciseFolder(name) && !docFolder.MatchString(name)
	switch {
	case IsVendored(name):
		return 3, !prose.MatchString(name)
	case amongData, amongTests && (!prose.MatchString(name) || path.Ext(name) == ""):
		return 0, true
	case amongTests:
		return 1, !script.MatchString(name)
	}
	return 2, !prose.MatchString(name)
}

var (
	docFolder = regexp.MustCompile(`(?i)(^|/)(docs?|tutorials?)/`)
	script    = regexp.MustCompile(`(?i)\.(sh|bash|bat|cmd|ps1|py|pl|rb)$`)
)

// sampleGroup puts "suite/case1/input" with "suite/case2/input", and "a/x.png" with "a/y.png".
func sampleGroup(name string) string {
	folders := strings.Split(path.Dir(name), "/")
	return path.Join(folders[:min(len(folders), 3)]...) + "/*" + strings.ToLower(path.Ext(name))
}
