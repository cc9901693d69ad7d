// Package config reads harrow.yaml: what a project or its user says about building and
// fuzzing it. A file inside a project is untrusted, and has no say over the sandbox.
package config

import (
	"cmp"
	"path"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
	"harrow/internal/usage/contract"
)

// FileName is looked for in a project's root.
const FileName = "harrow.yaml"

// Project is the content of a configuration file. Paths are relative to the project's root.
type Project struct {
	Build        Build                 `yaml:"build"`
	Functions    Functions             `yaml:"functions"`
	Contracts    []contract.Correction `yaml:"contracts"`
	Seeds        []string              `yaml:"seeds"`
	Dictionaries []string              `yaml:"dictionaries"`
	Harnesses    []source.Harness      `yaml:"harnesses"`
	IgnoreChecks []string              `yaml:"ignore_checks"` // of UBSan
	Limits       built.Limits          `yaml:"limits"`
	Accepted     []finding.Acceptance  `yaml:"accepted" json:"-"` // which changes no build
	ReadOnly     []string              `yaml:"read_only"`         // host paths; only the user's own file may have them
}

// Build steers how the library is built.
type Build struct {
	System   build.System `yaml:"system"`
	Dir      string       `yaml:"dir"`
	Options  []string     `yaml:"options"`
	Commands []string     `yaml:"commands"`
	Flags    []string     `yaml:"flags"`
	Link     []string     `yaml:"link"`
	Headers  []string     `yaml:"headers"`
}

// Functions holds patterns for the names that generated harnesses may call.
type Functions struct {
	Include []string `yaml:"include"`
	Exclude []string `yaml:"exclude"`
}

// With lays the user's file over the project's. A section that the user has replaces the
// project's, except that contracts, seeds, dictionaries, harnesses and accepted findings add up.
func (p Project) With(user Project) Project {
	if !user.Build.Empty() {
		p.Build = user.Build
	}
	if len(user.Functions.Include)+len(user.Functions.Exclude) > 0 {
		p.Functions = user.Functions
	}
	if user.IgnoreChecks != nil {
		p.IgnoreChecks = user.IgnoreChecks
	}
	p.Contracts = slices.Concat(p.Contracts, user.Contracts)
	p.Seeds = slices.Concat(user.Seeds, p.Seeds)
	p.Dictionaries = slices.Concat(user.Dictionaries, p.Dictionaries)
	p.Harnesses = slices.Concat(user.Harnesses, p.Harnesses)
	p.Accepted = slices.Concat(user.Accepted, p.Accepted)
	p.Limits = built.Limits{Time: cmp.Or(user.Limits.Time, p.Limits.Time), MemoryMB: cmp.Or(user.Limits.MemoryMB, p.Limits.MemoryMB)}
	p.ReadOnly = user.ReadOnly
	return p
}

// Aids lists the patterns of all seeds and dictionaries, the harnesses' too.
func (p Project) Aids() []string {
	patterns := slices.Concat(p.Seeds, p.Dictionaries)
	for _, h := range p.Harnesses {
		patterns = slices.Concat(patterns, h.Seeds, h.Dictionaries)
	}
	return patterns
}

// OwnHarnesses lists the harnesses that are named.
func (p Project) OwnHarnesses() []source.Harness {
	harnesses := slices.Clone(p.Harnesses)
	for i := range harnesses {
		harnesses[i].File = path.Clean(harnesses[i].File)
	}
	return harnesses
}

// Wants reports whether generated harnesses may call the function.
func (f Functions) Wants(name string) bool {
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // Parse has checked the pattern
		return ok
	}
	return (len(f.Include) == 0 || slices.ContainsFunc(f.Include, matches)) && !slices.ContainsFunc(f.Exclude, matches)
}

// Empty reports whether the section says nothing.
func (b Build) Empty() bool {
	return b.System == "" && b.Dir == "" && len(slices.Concat(b.Options, b.Commands, b.Flags, b.Link, b.Headers)) == 0
}

// Recipes returns the ways to build that the configuration allows, given those that were detected.
func (b Build) Recipes(detected []build.Recipe) []build.Recipe {
	switch {
	case len(b.Commands) > 0:
		detected = []build.Recipe{{System: build.Script}}
	case b.System != "":
		i := slices.IndexFunc(detected, func(r build.Recipe) bool { return r.System == b.System })
		if i < 0 {
			detected, i = []build.Recipe{{System: b.System}}, 0
		}
		detected = detected[i : i+1]
	}
	var recipes []build.Recipe
	for _, r := range detected {
		r.Dir, r.Commands, r.Headers = cmp.Or(b.Dir, r.Dir), b.Commands, b.Headers
		r.Options, r.Flags, r.Link = slices.Concat(r.Options, b.Options), slices.Concat(r.Flags, b.Flags), slices.Concat(r.Link, b.Link)
		recipes = append(recipes, r)
	}
	return recipes
}
