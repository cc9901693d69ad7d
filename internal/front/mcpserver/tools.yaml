start_campaign:
  title: Build the project and write its first harnesses
  description: |
    Copies the project's source as it is today, builds it, and has the built-in planner write its
    harnesses. Resumes an unfinished campaign, or starts the next from what is stored. Takes from
    seconds to minutes.
get_status:
  title: Show coverage, harnesses and findings
  description: |
    The campaign's coverage, its harnesses and its findings.
read_source:
  title: Read a file, with its coverage
  description: |
    Shows numbered lines of a project file, or lists a folder. After a line's number, ! means that
    it never ran, and ? that one of its branches was never taken.
search_source:
  title: Search the project's files
  description: |
    Finds lines in the project's files, the library's own code first.
describe_api:
  title: Show contracts and the call graph
  description: |
    For each function: the contract that Harrow inferred if it is public, where it is defined, and
    its callers and callees (! marks those that never ran). With no functions, lists the public
    headers and functions.
coverage_gaps:
  title: Rank the unreached code
  description: |
    Where the most unreached code lies: by file, behind branches never taken (each with the condition
    that it needs), and behind public functions that never ran (each with the reason).
read_harness:
  title: Read a harness and its history
  description: |
    A harness's source (your draft, if you have one), how its input is divided, and what has been
    tried on it.
read_finding:
  title: Read a finding's report
  description: |
    A finding's report: the fault, its stacks and source, the minimized input, the verdict so far,
    and patches.
run_shell:
  title: Run a script in the sandbox
  description: |
    Runs a script in the sandbox for up to two minutes, with the machine's programs (clang, often
    python3) and no network. The working folder is yours and is kept between calls: write seeds
    there and name them as files. Read-only: the project in $SRC, corpora in
    $HARNESSES/NAME/corpus, and findings' inputs in $FINDINGS/ID.
try_build:
  title: Build by a recipe
  description: |
    Builds a copy of the project by a recipe. If that gives a library, the recipe is handed in;
    otherwise you get the telling lines of the log.
compile_harness:
  title: Draft a harness and try it
  description: |
    Keeps a harness as your draft, builds it with the sanitizers, and runs admission: it must link,
    reach its target, survive some inputs and respond to them. Returns the compiler's errors, or
    what it reaches and which of those lines are new. Nothing is handed in.
    A harness is one file that defines int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
    (extern "C" in C++) and no main, and includes only standard and public headers. It must keep
    the library's documented rules, free all it allocates, bound sizes and loops, keep no state
    between inputs, print nothing and never exit. Take any choices from the end of the input, so
    that sample files stay valid.
    Or give an example: a short program with a main, which uses the library on a string, an array of
    bytes, a file or standard input. Runs decide which of those becomes the payload, and the literal
    becomes a seed. Take its length from sizeof or strlen, inside a function. Check each result,
    since the payload will be any bytes; assert and exit only end the run. A literal fuzzes fastest.
    For a file or standard input, give seeds. The harness that comes of it is your draft, and takes
    edits.
run_afl_for:
  title: Fuzz a harness
  description: |
    Fuzzes a harness with AFL++. For a harness in use this is a round of the campaign: the corpus
    grows, and crashes become findings. Measuring and triage come on top, can take minutes after many
    crashes, and keep other calls from changing the project. For a new one, and always inside Harrow's own agent, it is
    a trial of your draft, which shows speed, reach and crashes. Only the crashes are kept, as the
    draft's seeds.
replay_input:
  title: Run inputs through a harness
  description: |
    Runs inputs through a harness. Returns the sanitizer's report if one fails, and the lines
    reached that are new to the project. Nothing is handed in.
trace_calls:
  title: Trace an input's calls, or try a change to them
  description: |
    Runs a finding's input, or any input of a harness, and lists the calls into the library and its
    callbacks: their arguments and results, the true size of what each pointer points to, and which
    call (#N) made or freed it. With changes it is an experiment: the run has another argument or
    field, or one more call, and you see whether it still fails. Nothing is handed in.
try_patch:
  title: Put a fix through the patch checks
  description: |
    Applies a fix to a copy of the project and runs the patch checks: it must build, stop the
    finding's inputs, keep the project's tests and the corpus working, and withstand 8 seconds of
    fresh fuzzing, which are no round of the campaign. Takes about a minute. A failed check comes with its evidence. Each patch is against the project's
    files as they are, not against your last. The last patch that passes goes with your analysis.
submit_targets:
  title: Add targets
  description: |
    Hands in up to four more targets, for each of which a harness is then written.
submit_harness:
  title: Add or revise a harness
  description: |
    Hands in a harness, or an example of use, if it passes admission; see compile_harness for the
    rules. With no source, edits or example it takes your draft. A revision of a harness in use is
    fuzzed briefly, and kept only if the project's coverage is then higher. Rivals compete in the
    same way. Seeds that crash become findings, whichever is kept.
correct_contract:
  title: Correct a contract and generate again
  description: |
    Corrects what Harrow inferred about public functions, has the generator write the harness
    again, and hands both in if it passes admission. Use the words that describe_api prints, and
    set only what is wrong. never gives the reason why no harness may call a function; after lists
    functions of which one must come first; of names the buffer that a length belongs to.
submit_inputs:
  title: Add seeds and tokens
  description: |
    Hands in seeds and dictionary tokens for a harness in use, and says which new lines the seeds
    reach. Seeds that add nothing are dropped, and those that crash become findings.
give_up_gaps:
  title: Mark gaps as unreachable
  description: |
    Marks gaps that no input can reach, so that this campaign lists them no more.
submit_analysis:
  title: Explain and judge a finding
  description: |
    Hands in your analysis of a finding, with the last patch that passed try_patch. It is refused
    if it cites lines or names functions that do not exist, or if its regression test does not meet
    the fault. Write plain text, with code in backticks.
submit_summary:
  title: Summarize and end the campaign
  description: |
    Hands in the opening of the campaign's report, which ends the campaign.
import_inputs:
  title: Try someone's crash files or samples
  description: |
    Runs inputs through the harnesses on today's source, also before any campaign. Says of each
    whether it fails, and as which finding. Those that pass join the corpora.
bisect_finding:
  title: Find the commit that brought a finding
  description: |
    Builds earlier commits on copies, and puts the commit, its author and the first tag that holds
    it into the finding's report. Takes a build for each halving of the history.
accept_finding:
  title: Accept a finding, on the user's word
  description: |
    Marks a finding as not to be mended, so that it fails no gate, and returns the lines for
    harrow.yaml. Call it only when the user has decided so.
mark_finding:
  title: Overrule a verdict or mark a duplicate, on the user's word
  description: |
    Records the user's own verdict, or that the finding is a duplicate; with neither, takes that
    back. Your own view belongs in submit_analysis.
