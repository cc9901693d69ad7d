package contract

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// Text renders the contracts of the named functions, or of all, in the words that corrections use.
func (m *Model) Text(functions ...string) (string, error) {
	chosen := m.Functions
	if len(functions) > 0 {
		chosen = nil
	}
	for _, name := range functions {
		named, err := m.named(name)
		if err != nil {
			return "", err
		}
		chosen = append(chosen, named...)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, f := range chosen {
		lines := f.lines()
		for _, o := range m.Overruled {
			if o.Claim.Function == f.ID || o.Claim.Function == f.Name {
				lines = append(lines, fmt.Sprintf("  overruled: %s on %s, by %s", o.Claim.Basis, o.Subject, o.By))
			}
		}
		if i > 0 {
			lines = slices.Insert(lines, 0, "")
		}
		if _, err := fmt.Fprintln(table, strings.Join(lines, "\n")); err != nil {
			return "", err
		}
	}
	err := table.Flush()
	return text.String(), err
}

func (f *Function) lines() []string {
	lines := []string{f.ID + ": " + phrase(string(f.Role), f.Object, when(f.Side != "", "("+string(f.Side)+")"), when(f.Once, "once"))}
	for _, p := range f.Params {
		lines = append(lines, fmt.Sprintf("  %s\t%s\t%s", p.Name, p.Type.Spelling, p.text()))
	}
	if r := f.Result; r.Ownership != "" || r.Success != "" {
		about := phrase(string(r.Ownership), when(r.Release != "", "until "+r.Release), when(r.Success != "" && r.Type.Pointers == 0, "succeeds if "+r.Success))
		lines = append(lines, strings.TrimRight(fmt.Sprintf("  result\t%s\t%s", r.Type.Spelling, about), "\t"))
	}
	if len(f.After) > 0 {
		lines = append(lines, "  after: "+strings.Join(f.After, " or "))
	}
	if f.Closes != "" {
		lines = append(lines, "  closes: "+f.Closes)
	}
	if f.Obstacle() != "" {
		lines = append(lines, "  never: "+f.Obstacle())
	}
	if len(f.Rules) > 0 {
		lines = append(lines, "  rules: "+strings.Join(f.Rules, ", "))
	}
	if len(f.Sources) > 0 {
		lines = append(lines, "  sources: "+f.sources())
	}
	return lines
}

// sources lists the subjects by their basis, as in "user (never); named (role, `size`)".
func (f *Function) sources() string {
	subjects := []Subject{RoleSubject}
	for _, p := range f.Params {
		subjects = append(subjects, ParamSubject(p.Name))
	}
	subjects = append(subjects, ResultSubject, OrderSubject, NeverSubject)
	var groups []string
	for _, basis := range bases {
		var names []string
		for _, subject := range subjects {
			if f.Sources[subject] == basis {
				names = append(names, string(subject))
			}
		}
		if len(names) > 0 {
			groups = append(groups, fmt.Sprintf("%s (%s)", basis, strings.Join(names, ", ")))
		}
	}
	return strings.Join(groups, "; ")
}

func (p *Param) text() string {
	const shown = 6
	if p.Kind == "" {
		return "unknown"
	}
	values := strings.Join(p.Values[:min(len(p.Values), shown)], ", ") + when(len(p.Values) > shown, fmt.Sprintf(" and %d more", len(p.Values)-shown))
	bounds, test := "", ""
	if p.Test != nil {
		test = "if " + p.Test.Of(p.Name)
	}
	if p.Min != nil {
		bounds = fmt.Sprint("min ", *p.Min)
	}
	if p.Max != nil {
		bounds = phrase(bounds, fmt.Sprint("max ", *p.Max))
	}
	var contents []string
	for _, c := range p.Contents {
		contents = append(contents, phrase(when(c.Member != "", "."+c.Member), "held until", c.Release))
	}
	return phrase(string(p.Kind), strings.Join(contents, ", "), string(p.From), when(p.Of != "", "of "+p.Of), bounds, when(p.Params == nil, values),
		when(p.Nullable, "nullable"), test, string(p.Transfer), when(p.Release != "", "owned until "+p.Release))
}

func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
