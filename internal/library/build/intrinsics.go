package build

import (
	"slices"
	"strings"
)

// wideIntrinsics are the include guards of those parts of immintrin.h that few files use. They take
// more time to parse than most files do, and add 110 MB to a dump of the syntax tree.
var wideIntrinsics = append(collect(strings.Fields(`AMX AVX512BF16 AVX512BITALG AVX512BW AVX512CD AVX512DQ AVX512ER AVX512F AVX512FP16 AVX512PF
	AVX512VBMI2 AVX512VL AVX512VLBF16 AVX512VLBITALG AVX512VLBW AVX512VLCD AVX512VLDQ AVX512VLFP16 AVX512VLVBMI2 AVX512VLVNNI
	AVX512VNNI AVX512VPOPCNTDQ AVX512VPOPCNTDQVL AVXVNNI GFNI IFMA IFMAVL VAES VBMI VBMIVL VPCLMULQDQ`),
	func(part string) string { return "-D__" + part + "INTRIN_H" }), "-D_AVX512VP2INTERSECT_H", "-D_AVX512VLVP2INTERSECT_H")

// SkipWideIntrinsics returns the options that pass over those parts, unless the flags ask for them.
func SkipWideIntrinsics(flags []string) []string {
	if slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-mavx512") }) {
		return nil
	}
	return wideIntrinsics
}
