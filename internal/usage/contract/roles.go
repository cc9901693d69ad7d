package contract

import (
	"cmp"
	"maps"
	"slices"

	"harrow/internal/library/api"
)

// minParser is how many lines a function must reach to count as interpreting its input.
const minParser = 20

// direction: whether a function interprets outside bytes, or writes its own.
func (in *inference) direction(f *Function) {
	writes, reads := in.calls(f, oneOf("fwrite", "write", "fputs", "fputc")), in.calls(f, oneOf("fread", "read", "fgets", "fgetc", "getc"))
	if f.Param(File, Descriptor, Path, Sink, Output) != nil {
		f.Emits = f.Param(Sink) != nil || !f.words.has(reading) && (f.words.has(writing) || writes && !reads || f.Role == Create && in.sharesFileWithSink(f))
	}
	if f.Lines < minParser && !f.words.has(parsing) || f.words.has(setting) {
		return
	}
	f.Parses = f.words.has(parsing) // so that Input considers text
	takesText := f.Param(Bytes) != nil && f.Param(Bytes).Type.IsBytes() && f.Lines >= 25*minParser
	f.Parses = f.Input() != nil && (f.Parses || takesText && !f.words.has(writing) || f.Param(Source, File, Descriptor, Path) == f.Input())
}

// anyInput: in a library where nothing looks like a parser, whatever takes bytes or text counts as one.
func (in *inference) anyInput(f *Function) {
	evident := func(g *Function) bool { return g.Parses && !slices.Contains(g.Rules, "any-input") }
	if !f.words.has(setting) && (f.Input() != nil || f.Param(Text) != nil) && !slices.ContainsFunc(in.Functions, evident) {
		f.Parses = true
	}
}

func (in *inference) sharesFileWithSink(f *Function) bool {
	neighbours := slices.DeleteFunc(in.With(Create, f.Object), func(g *Function) bool { return in.definition(g).File != in.definition(f).File })
	has := func(kind Kind) bool {
		return slices.ContainsFunc(neighbours, func(g *Function) bool { return g.Param(kind) != nil })
	}
	return has(Sink) && !has(Source)
}

// libraryStart: an initializer of no object, which takes nothing or one of the exported globals.
func (in *inference) libraryStart(f *Function) {
	if f.Role == Use && f.words.has(initializing) && f.Result.Type.Pointers == 0 && f.Result.Type.Base != api.Struct &&
		(len(f.Params) == 0 || len(f.Params) == 1 && f.Params[0].Kind == Choice && f.Params[0].Object != "") {
		f.Role, f.Once = Setup, true
	}
}

var validating = vocabulary(`is\svalid validate`)

// validator: it checks bytes against one of the exported globals, such as an encoding, so the
// other functions take valid bytes for granted.
func (in *inference) validator(f *Function) {
	if f.Role == Use && f.words.has(validating) && f.couldValidate() {
		f.Role, f.Result.Success = Validate, "!= 0"
	}
}

func (f *Function) couldValidate() bool {
	return len(f.Params) == 3 && f.Params[0].Kind == Choice && f.Params[0].Object != "" && f.Params[1].Kind == Bytes
}

var attaching = vocabulary(`input output source src dest io stream`)

// attach: it only remembers where an object is to read or write.
func (in *inference) attach(f *Function) {
	p := f.Param(Source, Sink, File, Descriptor, Bytes, Output)
	if f.Role != Use || p == nil || len(f.Takes()) != 1 || f.Params[0].Kind != Handle || !f.Changes || f.Result.Ownership != "" {
		return
	}
	kept := p.is(api.Stored) && !p.is(api.Freed)
	if kept && (p.Kind == Source || p.Kind == Sink || p.Kind == File && f.Lines < 5*minParser || f.words.has(attaching) && !f.words.has(driving)) {
		f.Role = Attach
	}
}

func (f *Function) evidentSide() Side {
	switch reads, writes := f.words.has(reading), f.words.has(writing); {
	case f.Emits && f.Role != Use || writes && !reads:
		return Writer
	case reads && !writes || f.Role == Create && f.Param(Source, File, Descriptor, Path) != nil:
		return Reader
	}
	return ""
}

// side: where one type is made both for reading and for writing, a function belongs to the side
// that it names, or whose constructors share its file.
func (in *inference) side(f *Function) {
	for _, object := range append(f.Takes(), f.Object) {
		files := map[Side][]string{}
		for _, c := range in.With(Create, object) {
			if side := c.evidentSide(); len(c.Takes()) == 0 || side != "" && in.stream(object) != nil {
				files[side] = append(files[side], in.definition(c).File)
			}
		}
		if len(files[Reader]) == 0 || len(files[Writer]) == 0 {
			continue
		}
		file := in.definition(f).File
		reader, writer := slices.Contains(files[Reader], file), slices.Contains(files[Writer], file)
		switch {
		case f.evidentSide() != "":
			f.Side = f.evidentSide()
		case f.Role == Use && in.staysPublic(f, object):
		case f.Role == Use && f.words.has(setting) && len(f.Takes()) > 1 && in.IsMachine(object):
			f.Side = Writer // it describes what is to be written
		case reader && !writer:
			f.Side = Reader
		case writer && !reader:
			f.Side = Writer
		case f.Role == Use && in.stream(object) == nil:
			f.Side = in.fileSide(file)
		}
	}
}

// fileSide returns the side whose functions are the only ones to run code of a file.
func (in *inference) fileSide(file string) Side {
	if in.fileSides == nil {
		in.fileSides = map[string]Side{}
		const both Side = "both"
		for _, f := range in.Functions {
			for _, d := range in.reach[f] {
				if side := f.evidentSide(); side != "" && f.Object != "" && in.fileSides[d.File] != side {
					in.fileSides[d.File] = map[bool]Side{true: side, false: both}[in.fileSides[d.File] == ""]
				}
			}
		}
		maps.DeleteFunc(in.fileSides, func(_ string, side Side) bool { return side == both })
	}
	return in.fileSides[file]
}

// staysPublic reports whether f keeps away from the untyped field behind which an object hides its state.
func (in *inference) staysPublic(f *Function, object string) bool {
	r := in.record(object)
	if r == nil || !slices.ContainsFunc(r.Fields, func(field api.Param) bool { return field.Type.Base == api.Void }) || in.stream(object) != nil {
		return false
	}
	return !slices.ContainsFunc(r.Fields, func(field api.Param) bool {
		return field.Type.Base == api.Void && slices.ContainsFunc(in.reach[f], func(d *api.Definition) bool { return slices.Contains(d.Fields, field.Name) })
	})
}

// hasSource reports whether an object learns of its input before it is made to read it.
func (in *inference) hasSource(object string) bool {
	return in.stream(object) != nil || slices.ContainsFunc(in.Functions, func(f *Function) bool {
		lazy := f.Role == Create && f.Input() != nil && f.Input().is(api.Stored) && f.Input().Kind != Text && (f.Input().Kind != Bytes || !f.Parses && f.words.has(opening))
		return f.Object == object && !f.Emits && (f.Role == Attach || lazy && !f.words.has(parsing))
	})
}

var opening = vocabulary(`open reader`)

// feed: it interprets input for an object that got none when it was made.
func (in *inference) feed(f *Function) {
	if f.Role != Use || !f.Changes || f.Input() == nil || f.Params[0].Kind != Handle || f.Side == Writer || f.Gives() == f.Object ||
		!f.words.has(feeding) || slices.ContainsFunc(in.With(Create, f.Object), func(c *Function) bool { return c.Parses && c.Lines >= f.Lines/4 }) {
		return
	}
	if in.hasSource(f.Object) {
		f.forbid("its object already has a source of input")
	} else if f.Parses || f.Param(Bytes) != nil && f.Param(Bytes).Type.IsBytes() && !f.words.has(writing) {
		f.Role, f.Parses = Feed, true
	}
}

// drive: it makes an object with a source read on, and is no mere part of a function that does.
func (in *inference) drive(f *Function) {
	if f.Role == Pull && !in.hasSource(f.Object) {
		f.Role, f.Object = Create, f.Gives()
	}
	if !in.couldDrive(f) {
		return
	}
	if !slices.ContainsFunc(in.Functions, func(g *Function) bool {
		return g != f && g.Object == f.Object && g.Side.Fits(f.Side) && in.couldDrive(g) && (4*g.Lines > 5*f.Lines && g.Param(Last) == nil && f.Param(Last) == nil || in.reaches(g, f) && !in.reaches(f, g) || g.Param(Last) != nil && f.Param(Last) == nil)
	}) {
		f.Role = Drive
	}
}

func (in *inference) couldDrive(f *Function) bool {
	stream := f.Object != "" && in.stream(f.Object) != nil
	return (f.Role == Use || f.Role == Drive) && f.Obstacle() == "" && len(f.Params) > 0 && f.Params[0].Kind == Handle && f.Changes &&
		(f.words.has(driving) || in.takesSteps(f)) && !f.words.has(setting) && !f.words.has(getting) && !f.words.has(destroying) && !f.words.has(resetting) &&
		f.Param(Bytes, Text, File, Descriptor, Path) == nil && (stream || f.Side != Writer) && in.hasSource(f.Object) &&
		(f.Param(Last) != nil || !stream || len(f.Params) == 1)
}

// takesSteps reports whether f is built from several public functions that change its object.
func (in *inference) takesSteps(f *Function) bool {
	const several = 3
	return len(slices.DeleteFunc(slices.Clone(in.Functions), func(g *Function) bool {
		return g == f || g.Object != f.Object || !g.Changes || !in.reaches(f, g)
	})) >= several
}

var resetting = vocabulary(`reset rewind pause skip`)

// step: it moves the same object through its input, but only a little way.
func (in *inference) step(f *Function) {
	if f.Role != Use || !f.Changes || len(f.Params) == 0 || f.Params[0].Kind != Handle || f.words.has(setting) || in.stream(f.Object) != nil || in.staysPublic(f, f.Object) {
		return
	}
	for _, driver := range in.With(Drive, f.Object) {
		if f.Side.Fits(driver.Side) && (f.Side == Reader || f.words.has(driving) || in.reaches(driver, f) && !f.words.has(getting)) {
			f.Role = Step
		}
	}
}

var completing = vocabulary(`finish finali[sz]e complete fini`)

// finish: an object that is fed, and never told which piece is the last, is told afterwards.
func (in *inference) finish(f *Function) {
	feeders := in.With(Feed, f.Object)
	if f.Role == Use && f.words.has(completing) && f.Changes && len(f.Takes()) == 1 && f.Input() == nil && len(feeders) > 0 && len(in.With(Drive, f.Object)) == 0 &&
		!slices.ContainsFunc(feeders, func(g *Function) bool { return g.Param(Last) != nil }) {
		f.Role = Drive
	}
}

// IsMachine reports whether an object goes through stages instead of just holding data: it is
// made and configured once, and then given its input or its place to write.
func (m *Model) IsMachine(object string) bool {
	return object != "" && slices.ContainsFunc(m.Functions, func(f *Function) bool {
		return f.Object == object && (f.Role == Attach || f.Role == Feed || f.Role == Drive || f.Role == Pull || f.Role == Create && f.Emits)
	})
}

// Advances reports whether f moves a reader or a writer on, and no rule has found its place in their order.
func (m *Model) Advances(f *Function) bool {
	return f.Role == Use && f.Changes && !f.CXX && !split(f.Name).has(setting) && m.IsMachine(f.Object)
}

// configure: a setter of such an object comes before its input.
func (in *inference) configure(f *Function) {
	if f.Role == Use && f.words.has(setting) && f.Changes && len(f.Takes()) == 1 && in.IsMachine(f.Object) {
		f.Role = Configure
	}
}

var (
	closingWord = vocabulary(`close end pop leave exit finish`)
	openingWord = vocabulary(`open begin start push enter`)
)

// pair: a call that closes something inside an object needs one that opened it. A harness counts
// them, so it may have only one such object.
func (in *inference) pair(f *Function) {
	if f.Role != Use || f.CXX && f.Form != api.Method || !f.Changes || f.Never != "" || !f.words.has(closingWord) {
		return
	}
	what := closingWord.ReplaceAllString(string(f.words), "")
	opener := find(in.With(Use, f.Object), func(g *Function) bool {
		return g.Changes && g.words.has(openingWord) && openingWord.ReplaceAllString(string(g.words), "") == what
	})
	if opener == nil {
		return
	}
	f.Closes = opener.Name
	if class := in.Object(f.Object).Class; class != nil {
		class.Single = true
		return
	}
	for _, maker := range in.With(Create, f.Object) {
		maker.Once = true
	}
}

// usualOrder: a step comes after the step that the project's own code most often puts before it.
func (in *inference) usualOrder(f *Function) {
	if f.Role != Step {
		return
	}
	best, bestLead := "", 0
	for _, g := range in.With(Step, f.Object) {
		before, after := 0, 0
		for _, order := range in.Orders {
			if first, second := slices.Index(order, api.Unqualified(g.Name)), slices.Index(order, api.Unqualified(f.Name)); first >= 0 && second >= 0 {
				before, after = before+max(0, cmp.Compare(second, first)), after+max(0, cmp.Compare(first, second))
			}
		}
		if g.Obstacle() == "" && after == 0 && before > bestLead {
			best, bestLead = g.ID, before
		}
	}
	if best != "" {
		f.After = []string{best}
	}
}
