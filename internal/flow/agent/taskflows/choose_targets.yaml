description: Add the fuzzing targets that the built-in planner missed.
role: planner
tools: [get_status, describe_api, coverage_gaps, read_source, search_source, submit_targets]
opens_with: [get_status, coverage_gaps, describe_api]
ends_with: [submit_targets]
max_turns: 10
budget_share: 0.5
prompt: |
  A target is one harness worth writing: the public functions that take outside bytes, and why
  they matter. The built-in planner's harnesses are being fuzzed, and stay. Start from what they
  do not reach, and the reason given for each part. Add up to four targets that reach much of it:

  - the job of a harness that was rejected, under a new name;
  - functions that Harrow does not know how to call, or whose objects it cannot make;
  - a second way in: a streaming or incremental reader beside a one-shot one, another format;
  - writers, encoders and converters, fed with a structure or settings made from the input;
  - code behind a set-up that rules cannot guess: callbacks, option structs, filter chains.

  Put first what applications feed with untrusted data. All targets share the fuzzing time, so
  leave out thin wrappers and accessors. An empty list is a good answer when nothing is missing.
  Hand the list in with submit_targets.
