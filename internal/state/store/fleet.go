package store

// Census is a queue and its workers, as a campaign sees them. Programs rely on its fields.
type Census struct {
	Depth    int      `json:"depth"`   // rounds of all campaigns that wait for a worker
	Waiting  int      `json:"waiting"` // this campaign's among them
	Running  int      `json:"running"`
	WaitsFor string   `json:"waits_for"` // why no round can begin, if none can
	Workers  []Worker `json:"workers"`
}

// Worker is one `harrow worker`.
type Worker struct {
	Name           string  `json:"name"`
	Cores          int     `json:"cores"`
	Rounds         int     `json:"rounds"`           // of this campaign, now
	ExecsPerSecond float64 `json:"execs_per_second"` // of those together
	Declines       string  `json:"declines"`         // why it takes none, if it cannot
}
