package build

import (
	"slices"

	"harrow/internal/base/sandbox"
)

// listNames lists the regular files below the subfolder sub of dir.
func listNames(box *sandbox.Box, dir sandbox.Dir, sub string) ([]string, error) {
	entries, err := box.Files(dir, sub)
	return collect(entries, func(e sandbox.Entry) string { return e.Name }), err
}

func collect[T, U any](list []T, of func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = of(item)
	}
	return out
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

// prefer is filter, unless that would leave nothing.
func prefer[T any](list []T, keep func(T) bool) []T {
	if kept := filter(list, keep); len(kept) > 0 {
		return kept
	}
	return list
}

// unique drops repeats, and keeps the order.
func unique[T comparable](list []T) []T {
	seen := map[T]bool{}
	return filter(list, func(item T) bool {
		first := !seen[item]
		seen[item] = true
		return first
	})
}

// falseFirst orders by a condition, for sorting.
func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
