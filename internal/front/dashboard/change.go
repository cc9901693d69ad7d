package dashboard

import (
	"slices"

	"harrow/internal/flow/report"
	"harrow/internal/state/store"
)

// review returns what the last campaign said of its change. It is nil without --since, and while that campaign runs.
func (v *visit) review() (*store.Review, error) {
	stored, err := store.OrZero(v.ws.Store.CampaignReview(v.ctx, v.summary.Campaign.ID))
	return stored.V, err
}

// moved reports whether the source is no longer the last campaign's.
func (v *visit) moved() bool { return v.summary.Campaign.Snapshot.V.Digest != v.ws.Snapshot.Digest }

// changedLines returns the lines of a file that the last campaign's change touched, and the ref that it was compared with.
func (v *visit) changedLines(file string) (ref string, lines []int, err error) {
	review, err := v.review()
	if review == nil || v.moved() {
		return "", nil, err
	}
	for _, changed := range review.Files {
		if changed.File == file {
			return review.Ref, slices.Concat(changed.Ran, changed.NotRun), nil
		}
	}
	return "", nil, nil
}

type changePage struct {
	*store.Review
	Rows  []changedFile
	Moved bool
}

type changedFile struct {
	At          place
	Ran, NotRun []stretch
}

type stretch struct {
	report.Stretch
	Link string
}

func (v *visit) change() (p changePage, err error) {
	v.title = "Changed lines"
	if p.Review, err = v.review(); p.Review == nil {
		return p, err
	}
	c, err := v.code()
	if err != nil {
		return p, err
	}
	p.Moved = v.moved()
	for _, file := range p.Files {
		linked := func(lines []int) (all []stretch) {
			for _, s := range report.Stretches(lines) {
				all = append(all, stretch{s, c.place(file.File, s.First).Link})
			}
			return all
		}
		p.Rows = append(p.Rows, changedFile{c.place(file.File, 0), linked(file.Ran), linked(file.NotRun)})
	}
	return p, nil
}
