package build

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/library/source"
)

// toggle is an option of a project's build that is either on or off.
type toggle struct {
	name     string
	on       bool
	argument string // gives it the other value
}

// guard is a part of a build's description that is skipped because of an option.
type guard struct {
	toggle
	file           string
	files, folders []string // whatever in it could name one
}

// covers reports whether the skipped part names the source, or a folder that holds it.
func (g guard) covers(name string) bool {
	return slices.ContainsFunc(g.files, func(word string) bool { return strings.HasSuffix("/"+name, "/"+word) }) ||
		slices.ContainsFunc(g.folders, func(word string) bool {
			return !strings.HasPrefix(word, ".") && word != "/" && below(path.Join(path.Dir(g.file), word), name)
		})
}

var (
	cacheSwitch = regexp.MustCompile(`(?m)^([\w-]+):BOOL=(.*)`)
	cmakeTruth  = regexp.MustCompile(`(?i)^(on|true|yes|y|[1-9]\d*)$`)
	// conditional is an Automake conditional, and the variable of configure that decides it.
	conditional  = regexp.MustCompile(`AM_CONDITIONAL\(\s*\[?(\w+)\]?\s*,[^)]*?\$\{?(enable|with)_(\w+)`)
	conditionOff = regexp.MustCompile(`(?m)^S\["(\w+)_TRUE"\]="#"`)
)

// toggles returns the configured build's options, by the names that its conditions use.
func (r *recording) toggles() map[string]toggle {
	toggles := map[string]toggle{}
	switch r.recipe.System {
	case CMake:
		for _, match := range cacheSwitch.FindAllStringSubmatch(r.text(buildFolder+"/CMakeCache.txt"), -1) {
			on := cmakeTruth.MatchString(match[2])
			toggles[match[1]] = toggle{match[1], on, "-D" + match[1] + map[bool]string{true: "=OFF", false: "=ON"}[on]}
		}
	case Meson:
		var options []struct {
			Name, Section string
			Value         json.RawMessage
		}
		_ = json.Unmarshal([]byte(r.text(buildFolder+"/meson-info/intro-buildoptions.json")), &options) // without it, no option is named
		opposite := map[string]string{"true": "false", "false": "true", `"disabled"`: "enabled"}
		for _, o := range options {
			if other, ok := opposite[string(o.Value)]; ok && o.Section == "user" {
				toggles[o.Name] = toggle{o.Name, other == "false", "-D" + o.Name + "=" + other}
			}
		}
	case Autotools:
		off := captures(conditionOff, r.text(path.Join(r.recipe.Dir, "config.status")))
		for _, match := range conditional.FindAllStringSubmatch(r.text(path.Join(r.recipe.Dir, "configure.ac")), -1) {
			if argument := "--" + match[2] + "-" + strings.ReplaceAll(match[3], "_", "-"); slices.Contains(off, match[1]) {
				toggles[match[1]] = toggle{argument, false, argument}
			}
		}
	default:
	}
	return toggles
}

// switches finds what the options leave out, the innermost parts first.
func (r *recording) switches() (guards []guard) {
	toggles := r.toggles()
	for _, name := range r.sources {
		base := path.Base(name)
		if map[System]bool{CMake: base == "CMakeLists.txt" || path.Ext(base) == ".cmake", Meson: base == "meson.build",
			Autotools: base == "Makefile.am" || base == "Makefile.inc"}[r.recipe.System] && !source.InExerciseFolder(name) {
			guards = append(guards, skippedParts(name, r.text(name), toggles)...)
		}
	}
	return guards
}

var (
	branchLine  = regexp.MustCompile(`(?i)^\s*(if|elseif|elif|else|endif)\b(.*)`)
	operand     = regexp.MustCompile(`(?i)(\bnot\s+(?:get_option\s*\(\s*')?|!\s*)?([\w-]+)`)
	takesFolder = regexp.MustCompile(`(?i)subdir|\bglob|aux_source_dir`)
	pathWord    = regexp.MustCompile(`(?:\$[({]\w+[)}]/?)*([\w./+-]+)`)
)

// skippedParts reads the conditions of CMake, Meson or Automake, which all nest alike.
func skippedParts(file, text string, toggles map[string]toggle) (guards []guard) {
	type branch struct {
		condition string
		guard
	}
	// obstacle returns the option that keeps a condition from having the wanted value.
	obstacle := func(condition string, wanted bool) guard {
		for _, match := range operand.FindAllStringSubmatch(condition, -1) {
			if t, ok := toggles[match[2]]; ok && (t.on == (match[1] == "")) != wanted {
				return guard{toggle: t, file: file}
			}
		}
		return guard{}
	}
	var open []branch
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		match := branchLine.FindStringSubmatch(line)
		if match == nil {
			for i := range open {
				switch {
				case open[i].name == "":
				case takesFolder.MatchString(line):
					open[i].folders = append(open[i].folders, captures(pathWord, line)...)
				default:
					open[i].files = append(open[i].files, captures(pathWord, line)...)
				}
			}
			continue
		}
		keyword, ended := strings.ToLower(match[1]), branch{}
		if keyword != "if" && len(open) > 0 {
			if ended, open = open[len(open)-1], open[:len(open)-1]; ended.name != "" {
				guards = append(guards, ended.guard)
			}
		}
		switch keyword {
		case "endif":
		case "else":
			open = append(open, branch{guard: obstacle(ended.condition, false)})
		default:
			open = append(open, branch{match[2], obstacle(match[2], true)})
		}
	}
	return guards
}
