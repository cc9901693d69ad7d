package judge

import (
	"fmt"
	"strings"
)

// Story is a kind of fact. Its value is stored, and shown as the rule that decided.
type Story string

// The stories, by what they are about. The table below says what each means.
const (
	Untraced Story = "untraced"

	OwnCode       Story = "own-code"
	OwnCheck      Story = "own-check"
	OwnCodeOnData Story = "own-code-on-result"
	FalseCallback Story = "false-callback-length"
	FalseResult   Story = "false-result-length"
	DeadResult    Story = "dead-result"

	TrueLength   Story = "true-length"
	FalseLength  Story = "false-length"
	MaybeLength  Story = "maybe-length"
	Terminated   Story = "terminated"
	WholeObject  Story = "whole-object"
	NoSize       Story = "no-size"
	NoSizeOnSome Story = "no-size-on-some"
	OtherUnits   Story = "other-units"
	OtherExtent  Story = "other-extent"
	StrayMark    Story = "stray-mark"
	ScaledLength Story = "scaled-length"
	NoLength     Story = "ignored-length"
	OwnBlock     Story = "librarys-block"
	TrueSupply   Story = "true-supply"
	Unseen       Story = "unseen-handover"
	VectorRead   Story = "vector-read"

	DeadArgument  Story = "dead-argument"
	FreedOnSome   Story = "freed-on-some"
	StillHeld     Story = "still-held"
	StillHeldSome Story = "still-held-on-some"
	Adopts        Story = "frees-callers-block"
	AdoptsOnSome  Story = "frees-callers-block-on-some"
	AfterRelease  Story = "after-release"
	MaybeReleased Story = "maybe-released"
	StaleView     Story = "stale-view"
	LeftDangling  Story = "left-dangling"
	FreedWithin   Story = "freed-within"
	KeptLocal     Story = "kept-local"
	Linked        Story = "linked"

	NullArgument  Story = "null-argument"
	NullAllowed   Story = "null-allowed"
	NullOnSome    Story = "null-on-some"
	NullDefault   Story = "null-default"
	UnsetField    Story = "unset-field"
	UnsetOrLost   Story = "unset-or-lost"
	Unfilled      Story = "unfilled"
	OtherKind     Story = "other-kind"
	UntypedHandle Story = "untyped-handle"
	HomeMade      Story = "home-made"

	TrustedNumber  Story = "trusted-number"
	DoubtfulNumber Story = "doubtful-number"
	DoubtfulReal   Story = "doubtful-real"
	AcceptedNumber Story = "accepted-number"
	UsableNumber   Story = "usable-number"
	AskedFor       Story = "asked-for"
	OutOfRange     Story = "out-of-range"
	NeedsMoreRoom  Story = "needs-more-room"
	DoubtfulMix    Story = "doubtful-numbers"

	SkippedStep    Story = "skipped-step"
	Spoiled        Story = "spoiled"
	FailedSetUp    Story = "failed-set-up"
	FailedStep     Story = "failed-step"
	Unprepared     Story = "unprepared"
	Precondition   Story = "precondition"
	AssertsOnSome  Story = "asserts-on-some"
	MaybeUnhandled Story = "maybe-unhandled"
	Unhandled      Story = "unhandled"
	UsualStop      Story = "usual-stop"
	Uncaught       Story = "uncaught"

	OwnLeak       Story = "own-leak"
	Unreleased    Story = "unreleased"
	MaybeTaken    Story = "maybe-taken"
	MaybeDetached Story = "maybe-detached"
	PlainFree     Story = "plain-free"
	PlainFreeSome Story = "plain-free-on-some"
	StillLeaks    Story = "still-leaks"
	NeverHanded   Story = "never-handed"
	SetUpTwice    Story = "set-up-twice"
	PartOfSetUp   Story = "part-of-set-up"
	RepeatedStep  Story = "repeated-step"

	CallsCost    Story = "calls-cost"
	Outgrows     Story = "outgrows"
	MaybeProgram Story = "maybe-program"
	Proportional Story = "proportional"

	CompiledCode  Story = "compiled-code"
	AllAlive      Story = "all-alive"
	SeveralCalls  Story = "several-calls"
	OwnChoice     Story = "own-choice"
	Unproven      Story = "unproven"
	NotPublic     Story = "not-public"
	Program       Story = "program"
	CommandLine   Story = "command-line"
	EarlierInputs Story = "earlier-inputs"
)

// direction says whose conduct a fact is about.
type direction int

const (
	in  direction = iota // the harness's
	out                  // the library's
)

type meaning struct {
	direction direction
	state     State
	// sentence has {call}, {param} and {other} for names, {why} for {other} as it is, {have} and {told} for numbers, and {bytes} for {have} with its unit.
	sentence string
}

var meanings = map[Story]meaning{
	Untraced: {in, Unknown, "What crossed the API is unknown: {why}."},

	OwnCode:       {in, Unsound, "The faulting code is the harness's own, in {call}."},
	OwnCheck:      {out, Unknown, "A check in the harness's {call} fails on this input and holds on others. Unknown: whether the library's result or the check is wrong."},
	OwnCodeOnData: {out, Unknown, "The harness's {call} faults on what it got from {other}. Unknown: whether the library promises what the harness assumes."},
	FalseCallback: {out, Unsound, "{other} gave the callback {call} {bytes} and told it {told}."},
	FalseResult:   {out, Unsound, "{call} handed out {bytes} and gave their length as {told}."},
	DeadResult:    {out, Unsound, "{call} handed out a pointer to memory that was no longer alive."},

	TrueLength:   {in, Sound, "{call} was given {bytes} as {param} and told {told}."},
	FalseLength:  {in, Unsound, "{call} was given {bytes} as {param} and told {told}. Experiment: with the true length the input passes."},
	MaybeLength:  {in, Unknown, "{call} was given {bytes} as {param}, and the number {told}. Experiment: with the size in place of that number the input passes. Unknown: whether it is a length."},
	Terminated:   {in, Sound, "{call} was given {bytes} as {param}, with a terminator among them."},
	WholeObject:  {in, Sound, "{call} was given a whole object of {bytes} as {param}."},
	NoSize:       {in, Unsound, "{call} was given {bytes} as {param} with no length, and needs more on other payloads too."},
	NoSizeOnSome: {in, Unknown, "{call} was given {bytes} as {param} with no length. Unknown: how much room it may take for granted."},
	OtherUnits:   {in, Unknown, "{call} was given {bytes} as {param} and told {told}, and overruns them on other payloads too. Unknown: whether that number is all the room that it needs."},
	OtherExtent:  {in, Unknown, "{call} was given {bytes} as {param} and told {told}. Experiment: another of its numbers decides how much of them it takes. Unknown: whether the caller must keep that one within the block."},
	StrayMark:    {in, Unknown, "{call} was given as {param} a pointer outside the block that it overruns. Experiment: with one into that block the input passes. Unknown: whether it must point there."},
	ScaledLength: {in, Unknown, "{call} was given {bytes} as {param} and told {told}. Experiment: told a little less it still overruns them, and told 1 it does not. Unknown: what that number counts."},
	NoLength:     {in, Unknown, "{call} was given {bytes} as {param} and the number {told}. Experiment: with 0 for that it still overruns them, as it does on other payloads. Unknown: whether that number is their length."},
	OwnBlock:     {in, Sound, "The overrun block is the library's own, made during {call}."},
	TrueSupply:   {in, Sound, "The callback {other} gave {call} {bytes} and told it {have}."},
	Unseen:       {in, Unknown, "{call} overruns {bytes} of the harness's, which no argument led to directly. Unknown: whether it was told their size."},
	VectorRead:   {out, Unknown, "The read is of one aligned vector of {bytes}, which cannot cross a page. Unknown: whether the bytes outside the block are used."},

	DeadArgument:  {in, Unsound, "{call} was given {param} after {other} had ended its life."},
	FreedOnSome:   {in, Unknown, "{call} was given {param} after {other} had freed it, which that does not do on other payloads. Unknown: whether it is meant to."},
	StillHeld:     {in, Unsound, "{other} released memory that {call} then reached through a pointer kept from an earlier call."},
	StillHeldSome: {in, Unknown, "{other} released memory that {call} then reached, on this input only. Unknown: whether the library may keep that pointer."},
	Adopts:        {in, Unsound, "{call} frees memory that it is given, and the harness goes on to treat that as its own."},
	AdoptsOnSome:  {in, Unknown, "{call} frees memory of the caller's, on this input only. Unknown: who is meant to own it."},
	AfterRelease:  {in, Unsound, "{call} was given {param} after {other} had released what it holds."},
	MaybeReleased: {in, Unknown, "{other} freed what {param} held before {call} was given it. Unknown: whether that call ends the object's life."},
	StaleView:     {in, Unknown, "{other} freed a block that {call} then reached through another object. Unknown: whether that object outlasts the call."},
	LeftDangling:  {out, Unsound, "{other} ended the life of a block of the library's own, and {call} still reached it. The harness released nothing that it passed to {call}."},
	FreedWithin:   {out, Unsound, "One call, of {call}, both ends the life of the library's block and comes back to it."},
	KeptLocal:     {out, Unsound, "{call} reaches a local variable of the library's own {other} after its life has ended."},
	Linked:        {in, Unknown, "{other} tied two objects together before {call} failed. Unknown: whether those two may be tied."},

	NullArgument:  {in, Unsound, "{call} was given a null pointer as {param}, and fails on it."},
	NullAllowed:   {in, Unusual, "{call} was given a null pointer as {param}, which it allows for elsewhere. Experiment: with a block in its place the input passes."},
	NullOnSome:    {in, Unknown, "{call} was given a null pointer as {param}, with which most payloads pass. Experiment: with a block in its place this one passes too. Unknown: whether it is the pointer that is followed."},
	NullDefault:   {in, Unusual, "{call} was given a null pointer as {param}, which the header makes its default."},
	UnsetField:    {in, Unsound, "{call} was given blank memory as {param}, and the library follows the pointer at offset {have} of it. Experiment: with a block stored there beforehand, this fault is gone."},
	UnsetOrLost:   {in, Unknown, "The library follows a null pointer in what {call} was given as {param}. Unknown: whether the caller was to set it, or the allocation that failed."},
	Unfilled:      {in, Unknown, "{call} was given {param} just as {other} made it. Experiment: with a block stored at offset {have} of it, this fault is gone. Unknown: whether another call must fill it first."},
	OtherKind:     {in, Unsound, "{call} was given as {param} what {other} returned, which is declared as another type."},
	UntypedHandle: {in, Unknown, "{call} was given as its untyped {param} what {other} returned. Unknown: whether that is the kind of handle that it takes."},
	HomeMade:      {in, Unsound, "{call} was given blank memory as {param}, where {other} makes such objects."},

	TrustedNumber:  {in, Unsound, "{call} was given {told} as {param}, which it never checks. Experiment: with {have} the input passes."},
	DoubtfulNumber: {in, Unknown, "{call} was given {told} as {param}. Experiment: with {have} the input passes. Unknown: whether {told} is allowed."},
	DoubtfulReal:   {in, Unknown, "{call} was given {why} as {param}. Experiment: with 1 the input passes. Unknown: whether {why} is allowed."},
	AcceptedNumber: {in, Unusual, "{call} accepted {told} as {param}. Experiment: with {have} the input passes, and so it does with the largest values."},
	UsableNumber:   {in, Unusual, "{call} was given {told} as {param}, with which other payloads pass. Experiment: with {have} this one passes too."},
	AskedFor:       {in, Unsound, "The harness asks for this much by giving {call} {told} as {param}. Experiment: with {have} the input passes."},
	OutOfRange:     {in, Unsound, "The harness gives {call} {other}, which the arithmetic cannot take, on other payloads too. Experiment: with 1 for each this fault is gone."},
	NeedsMoreRoom:  {in, Unsound, "The harness gives {call} {other}, and a block that is too small for that on other payloads too. Experiment: with 1 for each the input passes."},
	DoubtfulMix:    {in, Unknown, "The harness gives {call} {other}. Experiment: with 1 for each the input passes. Unknown: whether those numbers are allowed together."},

	SkippedStep:    {in, Unsound, "The harness does not call {other} before {call}. Experiment: with that step put back the input passes."},
	Spoiled:        {in, Unknown, "Experiment: without the call of {other}, the input gets through {call}. Unknown: whether a further step is due between the two."},
	FailedSetUp:    {in, Unsound, "The harness goes on to {call} after {other} has failed to set the object up."},
	FailedStep:     {in, Unknown, "The harness goes on to {call} after {other} has failed. Unknown: whether the object may be used after that."},
	Unprepared:     {in, Unknown, "Experiment: no single step put before {call} makes it pass. Unknown: whether it assumes an earlier call that the harness does not make."},
	Precondition:   {in, Unsound, "The library asserts {other}, and the harness's call of {call} breaks that."},
	AssertsOnSome:  {in, Unknown, "The library asserts {other} in {call}, which holds on most payloads. Unknown: whether the caller must check that first, or the library should have kept it true."},
	Unhandled:      {in, Unsound, "{call} was given a null pointer as its handler {param}, and {other} ends the process where it could jump to one."},
	MaybeUnhandled: {in, Unknown, "{other} ends the process, and also has a way to jump to a handler. Unknown: whether the harness should have set one before it called {call}."},
	UsualStop:      {in, Unknown, "{call} ends the process on other payloads too. Unknown: whether that is its way of refusing, which a caller is meant to prevent."},
	Uncaught:       {in, Unsound, "{call} throws {other} to its caller, and the harness does not catch it."},

	OwnLeak:       {in, Unsound, "The harness allocates the lost block itself."},
	Unreleased:    {in, Unsound, "The harness never releases what {call} gave it. Experiment: with that counted as released, the block is not lost."},
	MaybeTaken:    {in, Unknown, "The harness left the lost block to {call}, as {param}. Unknown: whether that call is meant to take it over."},
	MaybeDetached: {in, Unknown, "The lost block was last seen as {param} of {call}. Unknown: whether it is the caller's to release after that."},
	PlainFree:     {in, Unsound, "The harness hands what {call} gave it to a general free, which leaves the block behind on other payloads too."},
	PlainFreeSome: {in, Unknown, "The harness hands what {call} gave it to a general free, and a block that was made with it is lost. Unknown: whether that result has a release of its own."},
	StillLeaks:    {out, Unsound, "The block is made during {call}. Experiment: it is lost even with all that the harness still holds counted as released."},
	NeverHanded:   {out, Unsound, "The block is made during {call}, and is not among what the harness was given to release."},
	SetUpTwice:    {in, Unsound, "The lost block was made when {other} set the object up, and the harness has {call} do that work again."},
	PartOfSetUp:   {in, Unsound, "{call} is a part of how {other} sets the object up, and the harness has it do that work again."},
	RepeatedStep:  {in, Unknown, "The block is lost when {call} runs a second time on one object. Unknown: whether it may."},

	CallsCost:    {in, Unsound, "The harness's calls cost this much on other payloads too."},
	Outgrows:     {out, Unsound, "Experiment: the same calls take {have} µs on a sample of {told} bytes, so the cost is out of proportion to the payload."},
	MaybeProgram: {out, Unknown, "The cost arises under {call}, a recursive function of {have} lines. Unknown: whether the payload is a program, which may ask for any amount of work."},
	Proportional: {out, Unknown, "Experiment: the same calls take {have} µs on a sample of {told} bytes, which is in proportion. Unknown: whether a payload of this size should be refused."},

	CompiledCode:  {in, Unknown, "The payload is binary, the harness also gets far with text, and {other} has the shape of an interpreter. Unknown: whether the payload is compiled code, which the library may trust."},
	AllAlive:      {in, Sound, "No pointer that went into {call} had been freed."},
	SeveralCalls:  {in, Unusual, "It takes {have} calls of the harness's choosing."},
	OwnChoice:     {in, Unusual, "It takes a call, an option or an argument of the harness's choosing, more than a particular payload."},
	Unproven:      {in, Unknown, "No payload was seen to get through {call} with the harness's choices. Unknown: whether those are a use that the library allows."},
	NotPublic:     {in, Unusual, "The harness calls {call}, which no public header declares."},
	Program:       {in, Unusual, "The project builds a program, so {call} is not public API."},
	CommandLine:   {in, Sound, "The project's own program makes the calls, run as {other} with the payload as its input."},
	EarlierInputs: {in, Sound, "Experiment: the input passes alone, and fails after {have} others in the same process."},
}

func meaningOf(story Story) meaning {
	if m, known := meanings[story]; known {
		return m
	}
	if m, known := oracleMeanings[story]; known {
		return m
	}
	return meaning{in, Unknown, "Unknown: what the stored fact `" + string(story) + "` means."}
}

// String returns the fact as a sentence.
func (f Fact) String() string {
	code := func(name, otherwise string) string {
		if name == "" {
			return otherwise
		}
		return "`" + name + "`"
	}
	param := code(f.Param, "an argument")
	if f.Field {
		param = "a field of " + param
	}
	sentence := strings.NewReplacer(
		"{call}", code(f.Call, "a function behind a pointer"), "{param}", param, "{other}", code(f.Other, "the harness"),
		"{why}", f.Other, "{bytes}", bytes(f.Have), "{have}", fmt.Sprint(f.Have), "{told}", fmt.Sprint(f.Told),
	).Replace(meaningOf(f.Story).sentence)
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}

func (s Samples) String() string {
	reach := "run to the end"
	if s.Call != "" {
		reach = "reach `" + s.Call + "`"
	}
	if s.Dependence() == Untested {
		return fmt.Sprintf("Experiment: none of %d other payloads lets the same calls %s and either pass or fail alike.", s.Tried, reach)
	}
	return fmt.Sprintf("Experiment: of the other payloads that %s, the same calls pass on %d and fail alike on %d.", reach, s.Passed, s.Failed)
}
