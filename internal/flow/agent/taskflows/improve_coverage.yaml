description: Close the largest coverage gaps after a round of fuzzing.
role: coder
subject: harness
tools: [get_status, coverage_gaps, describe_api, read_source, search_source, read_harness, run_shell, replay_input, trace_calls, compile_harness, run_afl_for, submit_inputs, submit_harness, correct_contract, give_up_gaps]
opens_with: [get_status, coverage_gaps, read_harness]
max_turns: 20
budget_share: 0.7
prompt: |
  Reach the most unreached code for the least work. coverage_gaps gives the condition that each gap
  needs, and why each function never ran. Take the largest, and choose the cure that fits:

  - The input must hold something (a magic number, a checksum, a rare record): submit_inputs
    with seeds that hold it. For a binary format, give a small generator; one in C can use the
    library's own writer. Add tokens for keywords.
  - The harness must do something (set an option, call a function, register a callback): revise
    it with edits, or correct_contract if the generator left a call out by mistake.
  - It is another way of using the library (writing, streaming): submit_harness under a new name,
    with seeds. An example will do: a plain main that uses the library so on one valid literal.
    Where you cannot tell which of two designs reaches more, give both, as rivals.
  - No input can get there (dead code, another platform): give_up_gaps.

  The tools say which new lines a seed or a draft reaches, so check rather than guess;
  trace_calls shows which call turns a seed away. A revision
  is kept only if it measures better. Do not repeat what the harness's history shows was tried,
  and never reach code by breaking the library's rules: that only makes false findings.

  Hand in each result as soon as it works. End with one sentence on what you did.
