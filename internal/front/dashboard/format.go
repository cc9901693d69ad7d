package dashboard

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"harrow/internal/flow/report"
)

// parse returns a page's template. It is parsed on first use, since most commands show no page.
func parse(name string) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		return template.Must(template.New("layout.html").Funcs(template.FuncMap{
			"count":   func(n int) string { return humanize.Comma(int64(n)) },
			"short":   func(n int64) string { return short(float64(n)) },
			"rate":    short,
			"percent": func(p float64) string { return fmt.Sprintf("%.1f%%", p) },
			"share":   share,
			"span":    span,
			"dollars": func(usd float64) string { return fmt.Sprintf("$%.2f", usd) },
			"clock":   func(t time.Time) string { return t.Local().Format("Jan 2, 15:04:05") },
			"instant": func(t time.Time) string { return t.Format(time.RFC3339) },
			"plural":  plural,
			"signed":  func(n int) string { return strings.Replace(fmt.Sprintf("%+d", n), "-", "−", 1) },
			"gain":    gain,
			"outlook": report.Outlook,
			"words":   words,
			"prose":   prose,
			"diff":    diffLines,
			"listing": listing,
		}).ParseFS(embedded, "templates/layout.html", "templates/parts.html", "templates/charts.html", "templates/"+name+".html"))
	})
}

// short writes a number in at most three digits and a letter.
func short(n float64) string {
	for _, unit := range []string{"", "k", "M"} {
		if n < 999.5 {
			return strconv.FormatFloat(roundTo3(n), 'f', -1, 64) + unit
		}
		n /= 1000
	}
	return strconv.FormatFloat(roundTo3(n), 'f', -1, 64) + "G"
}

func roundTo3(n float64) float64 {
	if n < 99.95 {
		return math.Round(n*10) / 10
	}
	return math.Round(n)
}

// span writes a length of time in its two largest units.
func span(seconds float64) string {
	pair := func(large int, largeUnit string, small int, smallUnit string) string {
		if small == 0 {
			return fmt.Sprintf("%d%s", large, largeUnit)
		}
		return fmt.Sprintf("%d%s %d%s", large, largeUnit, small, smallUnit)
	}
	switch s := int(math.Round(seconds)); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return pair(s/60, "m", s%60, "s")
	default:
		return pair(s/3600, "h", s%3600/60, "m")
	}
}

func share(part, whole int) float64 { return 100 * float64(part) / float64(max(1, whole)) }

// gain writes a change in the project's branches.
func gain(branches int) string {
	switch {
	case branches > 0:
		return "+" + plural(branches, "branch")
	case branches < 0:
		return "−" + plural(-branches, "branch")
	}
	return "no new branch"
}

func plural(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "sh"):
		noun += "es"
	case strings.HasSuffix(noun, "y"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// words turns a stored name such as library_hardening into plain words. Like prose, it takes any
// type of string, since a template cannot call a generic function.
func words(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

// prose shows plain text in which `code` stands in backticks. Nothing else in it is markup.
func prose(text any) template.HTML {
	var paragraphs []string
	for _, spans := range report.Prose(fmt.Sprint(text)).Paragraphs() {
		var html strings.Builder
		for _, span := range spans {
			if escaped := template.HTMLEscapeString(span.Text); span.Code {
				html.WriteString("<code>" + escaped + "</code>")
			} else {
				html.WriteString(escaped)
			}
		}
		paragraphs = append(paragraphs, html.String())
	}
	return template.HTML(strings.Join(paragraphs, "\n\n"))
}
