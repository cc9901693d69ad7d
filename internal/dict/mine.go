package dict

// Source is the text of a C or C++ source file or header.
type Source struct {
	Name string
	Text []byte
}

// Place is a line of a Source, counted from 1.
type Place struct {
	File string
	Line int
}

// Mine returns the tokens that the sources are likely to look for in their input, best first.
func Mine(sources []Source) []Token { return nil }

// Guards returns the tokens that the conditions at and beside uncovered lines ask for, best first.
func Guards(sources []Source, uncovered []Place) []Token { return nil }
