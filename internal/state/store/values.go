package store

import (
	"time"

	"harrow/internal/fuzz/round"
)

// Settings are the choices of the last run that later commands need too.
type Settings struct {
	Ref        string `json:"ref,omitempty"`
	LTO        bool   `json:"lto,omitempty"`
	ConfigName string `json:"config_name,omitempty"` // the file given with --config, and its text
	Config     string `json:"config,omitempty"`
}

// Limits say what a campaign fuzzes, and for how long. Other limits mean another campaign.
type Limits struct {
	round.Rungs
	FuzzTime  time.Duration `json:"fuzz_time,omitempty"` // core time; 0 for no limit
	MaxCost   float64       `json:"max_cost,omitempty"`  // US dollars
	Harnesses []string      `json:"harnesses,omitempty"` // the only ones, if there are any
	Since     string        `json:"since,omitempty"`     // the ref whose changes it aims at
}

// CampaignState is how far a campaign got. A stored Running that no process attends was killed.
type CampaignState string

// The states of a campaign.
const (
	Running     CampaignState = "running"
	Finished    CampaignState = "finished"
	Interrupted CampaignState = "interrupted"
	Failed      CampaignState = "failed"
)

// Stage is what a campaign is doing.
type Stage string

// The stages, in order.
const (
	StageFetch     Stage = "fetch"
	StageBuild     Stage = "build"
	StageIndex     Stage = "index"
	StageHarnesses Stage = "harnesses"
	StageRecheck   Stage = "recheck"
	StageFuzz      Stage = "fuzz"
	StageAnalyse   Stage = "analyse"
	StageReport    Stage = "report"
)

// ActionKind is a kind of entry on the timeline.
type ActionKind string

// The kinds of action.
const (
	AddHarness    ActionKind = "add_harness"
	ReviseHarness ActionKind = "revise_harness"
	RetireHarness ActionKind = "retire_harness"
	AddSeeds      ActionKind = "add_seeds"
	AddTokens     ActionKind = "add_tokens"
	GiveUp        ActionKind = "give_up"
	Note          ActionKind = "note" // something that the user should know
)
