package store

import "time"

// Settings are the choices of the last run that later commands need too.
type Settings struct {
	Ref        string `json:"ref,omitempty"`
	LTO        bool   `json:"lto,omitempty"`
	ConfigName string `json:"config_name,omitempty"` // the file given with --config, and its text
	Config     string `json:"config,omitempty"`
}

// Limits say how long a campaign fuzzes. Other limits mean another campaign.
type Limits struct {
	Rounds   []time.Duration `json:"rounds"`
	Plateau  float64         `json:"plateau"`             // points of line coverage
	FuzzTime time.Duration   `json:"fuzz_time,omitempty"` // core time; 0 for no limit
	MaxCost  float64         `json:"max_cost,omitempty"`  // US dollars
}

// CampaignState is how far a campaign got. A stored Running whose project is not locked was killed.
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

// HarnessOrigin says who a harness comes from.
type HarnessOrigin string

// The origins of a harness.
const (
	Generated HarnessOrigin = "generated" // by a planner
	Adopted   HarnessOrigin = "adopted"   // the project's own
)

// HarnessState says whether a harness is fuzzed.
type HarnessState string

// The states of a harness.
const (
	Candidate HarnessState = "candidate" // chosen, but not tried yet; users never see one
	Admitted  HarnessState = "admitted"
	Rejected  HarnessState = "rejected"
	Retired   HarnessState = "retired" // admitted once, and of no use now
)

// TokenOrigin says where the tokens of a dictionary come from.
type TokenOrigin string

// The origins of tokens.
const (
	GuardTokens   TokenOrigin = "guards"  // aimed at coverage gaps
	ProjectTokens TokenOrigin = "project" // the project's own dictionaries
	MinedTokens   TokenOrigin = "mined"   // from the library's source
)

// RoundKind is the purpose of a run of afl-fuzz.
type RoundKind string

// The kinds of round.
const (
	FuzzRound     RoundKind = "fuzz"     // a step on the harness's ladder of rounds
	ParallelRound RoundKind = "parallel" // a spare core joining one
	CmpLogRound   RoundKind = "cmplog"
	TrialRound    RoundKind = "trial" // a revision proving itself
)

// RoundState is how far a round got.
type RoundState string

// The states of a round.
const (
	Fuzzing   RoundState = "fuzzing"
	Measuring RoundState = "measuring" // its finds are stored
	Done      RoundState = "done"
)

// SuspectOrigin is how an input came under suspicion.
type SuspectOrigin string

// The origins of a suspect.
const (
	FromCrash  SuspectOrigin = "crash"  // afl-fuzz saw it crash
	FromHang   SuspectOrigin = "hang"   // afl-fuzz saw it hang
	FromReplay SuspectOrigin = "replay" // a seed or corpus input that failed or leaked when screened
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
