package dashboard

import (
	"fmt"
	"math"
	"strings"
)

// chart is drawn in percent of its box, from the top left, so that it stretches to any width
// while its text keeps its size.
type chart struct {
	Label          string // for readers who cannot see it
	XTicks, YTicks []tick
	Lines          []curve
	Bars           []bar
	Marks          []mark
	Dividers       []tick
}

type tick struct {
	At    position
	Label string
}

type curve struct {
	Class      string
	Path, Area string
}

type bar struct {
	X, Y, Width, Height position
	Title               string
}

type mark struct {
	X, Y  position
	Class string
	Title string
}

// position is a percentage of a chart's width or height.
type position float64

func (p position) String() string { return fmt.Sprintf("%.2f", float64(p)) }

type axis struct {
	start, end, step float64
	label            func(float64) string
}

// valueAxis runs between round numbers that enclose least and most, at least 2 apart.
func valueAxis(least, most float64, label func(float64) string) axis {
	least, most = max(0, min(least, most-2)), max(most, 2)
	magnitude := math.Pow(10, math.Floor(math.Log10((most-least)/4)))
	step := firstAtLeast((most-least)/4/magnitude, 1, 2, 5, 10) * magnitude
	return axis{step * math.Floor(least/step), step * math.Ceil(most/step), step, label}
}

// timeAxis ends exactly at seconds, with ticks at round times.
func timeAxis(seconds float64) axis {
	seconds = max(seconds, 1)
	step := firstAtLeast(seconds/5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
	if seconds > 5*3600 {
		step = 3600 * math.Ceil(valueAxis(0, seconds/3600, nil).step)
	}
	return axis{0, seconds, step, span}
}

// firstAtLeast returns the first of the rising steps that reaches least, or else the last.
func firstAtLeast(least float64, steps ...float64) (step float64) {
	for _, step = range steps {
		if step >= least {
			break
		}
	}
	return step
}

func (a axis) across(value float64) position {
	return position(100 * (value - a.start) / (a.end - a.start))
}
func (a axis) down(value float64) position { return 100 - a.across(value) }

func (a axis) ticks(place func(float64) position) (ticks []tick) {
	for i := range int((a.end-a.start)/a.step+1e-9) + 1 {
		value := a.start + float64(i)*a.step
		ticks = append(ticks, tick{place(value), a.label(value)})
	}
	return ticks
}

func newChart(label string, x, y axis) *chart {
	return &chart{Label: label, XTicks: x.ticks(x.across), YTicks: y.ticks(y.down)}
}

type point struct{ x, y position }

// joined returns the line through the points. Points closer than can be seen are left out.
func joined(class string, points []point) curve {
	var path strings.Builder
	first, last := points[0], points[0]
	fmt.Fprintf(&path, "M%v %v", first.x, first.y)
	for i, p := range points[1:] {
		if p.x-last.x > 0.2 || i == len(points)-2 {
			fmt.Fprintf(&path, "L%v %v", p.x, p.y)
			last = p
		}
	}
	return curve{class, path.String(), fmt.Sprintf("%sV100H%vZ", &path, first.x)}
}
