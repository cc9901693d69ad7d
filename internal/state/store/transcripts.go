package store

// StepOutcome is how a model's attempt at a step ended. After any but Asking, Interrupted and
// Submitted, the built-in planner took the step.
type StepOutcome string

// The outcomes of a step.
const (
	StepAsking      StepOutcome = "asking" // if the project is not locked, the run was killed
	StepInterrupted StepOutcome = "interrupted"
	StepSubmitted   StepOutcome = "submitted"
	StepDeclined    StepOutcome = "declined" // the model ended without handing anything in
	StepRefused     StepOutcome = "refused"
	StepMalformed   StepOutcome = "malformed"
	StepLooped      StepOutcome = "looped" // it repeated itself, or used up its turns
	StepContextFull StepOutcome = "context_full"
	StepOverBudget  StepOutcome = "over_budget"
	StepRateLimited StepOutcome = "rate_limited"
	StepStalled     StepOutcome = "stalled"
	StepOutage      StepOutcome = "outage"
	StepRejected    StepOutcome = "rejected" // the service turned down the key or the request
)

// Speaker says who a message of a transcript is from.
type Speaker string

// The speakers.
const (
	SystemPrompt Speaker = "system"
	UserPrompt   Speaker = "user"
	ModelText    Speaker = "model"
	ToolCall     Speaker = "call"
	ToolResult   Speaker = "result"
	ToolError    Speaker = "error"
)
