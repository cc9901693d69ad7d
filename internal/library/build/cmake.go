package build

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
)

// cmakeAPI is where CMake takes questions about a build, and leaves its answers.
const cmakeAPI = buildFolder + "/.cmake/api/v1"

var (
	cmakeOption = regexp.MustCompile(`(?im)^\s*\w*option\s*\(\s*(\w+)`)
	// ninjaRefusal is Ninja rejecting a graph that Make accepts.
	ninjaRefusal = regexp.MustCompile(`(?m)^\s*ninja: error:`)
)

// buildCMake prefers Ninja, under which the configure checks run much faster.
func (s *session) buildCMake(ctx context.Context) error {
	err := s.generate(ctx, "Ninja", "-k0")
	if !ninjaRefusal.Match(s.log.Bytes()) {
		return err
	}
	s.failed, s.ran = step{}, nil
	if err := errors.Join(s.Box.RemoveFile(s.tree.Root().File(buildFolder)), s.Box.Remove(s.records())); err != nil {
		return err
	}
	return s.generate(ctx, "Unix Makefiles", "-k")
}

func (s *session) generate(ctx context.Context, generator, keepGoing string) error {
	if err := s.Box.WriteFile(s.tree.Root().File(cmakeAPI+"/query/codemodel-v2"), nil); err != nil {
		return err
	}
	options, err := s.cmakeOptions()
	if err != nil {
		return err
	}
	if err := s.configure(ctx, slices.Concat([]string{"cmake", "-S", ".", "-B", s.path(buildFolder), "-G", generator}, options)...); err != nil {
		return err
	}
	args := []string{"cmake", "--build", s.path(buildFolder), s.parallel()}
	if targets, ok := s.cmakeTargets(); ok && !s.testing {
		if names := s.chooseTargets(targets); s.headersOnly {
			return nil
		} else if len(names) > 0 {
			args = slices.Concat(args, []string{"--target"}, names)
		}
	}
	_, err = s.run(ctx, append(args, "--", keepGoing)...)
	return err
}

func (s *session) cmakeOptions() ([]string, error) {
	kind := "Release"
	if s.testing {
		kind = "Debug" // tests made of assertions check nothing in a release
	}
	options := []string{"-Wno-dev", "--no-warn-unused-cli", "-DCMAKE_BUILD_TYPE=" + kind, "-DBUILD_SHARED_LIBS=OFF",
		"-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON", "-DCMAKE_POLICY_VERSION_MINIMUM=3.5", "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF"}
	files, err := listNames(s.Box, s.tree.Root(), s.recipe.Dir)
	names := []string{"BUILD_TESTING"}
	for _, name := range files {
		if path.Base(name) == "CMakeLists.txt" || path.Ext(name) == ".cmake" {
			names = append(names, captures(cmakeOption, s.text(name))...)
		}
	}
	for _, name := range unique(names) {
		switch on, matters := s.wants(name); {
		case matters && on:
			options = append(options, "-D"+name+"=ON")
		case matters:
			options = append(options, "-D"+name+"=OFF")
		}
	}
	return append(options, s.recipe.Options...), err
}

// installCMake first makes every file optional: CMake stops at the first that was not built.
func (s *session) installCMake(ctx context.Context) error {
	_, err := s.attempt(ctx, nil, "find", s.path(buildFolder), "-name", "cmake_install.cmake", "-exec",
		"sed", "-i", "s/file(INSTALL DESTINATION/file(INSTALL OPTIONAL DESTINATION/", "{}", "+")
	if err == nil {
		_, err = s.attempt(ctx, []string{"DESTDIR=" + s.path(installFolder)}, "cmake", "--install", s.path(buildFolder))
	}
	return err
}

// captures returns the first group of every match.
func captures(pattern *regexp.Regexp, text string) []string {
	return collect(pattern.FindAllStringSubmatch(text, -1), func(match []string) string { return match[1] })
}
