description: Write or repair one harness.
role: coder
subject: harness
tools: [describe_api, read_source, search_source, read_harness, run_shell, compile_harness, replay_input, trace_calls, run_afl_for, correct_contract, submit_harness]
opens_with: [read_harness]
ends_with: [submit_harness, correct_contract]
max_turns: 20
budget_share: 0.6
prompt: |
  Write a harness for the target that a maintainer would be glad to commit, and whose every crash
  is the library's fault.

  1. Read the contracts of the entry functions, and how the project's tests or examples call them.
  2. If the generated draft only misreads a contract, correct_contract is the cheapest cure.
     If it needs a small change, send edits. Otherwise give an example: a plain main that uses
     the library on one valid, rich literal, which Harrow widens into a harness. Write the harness
     yourself where the input must also choose options or calls. The rules for both are in
     compile_harness's description.
  3. Call compile_harness until it is admitted, and look at what it reaches. Give it a few valid
     seeds: the fuzzer cannot guess a format. A seed can be a generator of many.
  4. Call submit_harness. With no source it takes your last draft. Where you cannot tell which
     of two designs reaches more, give both, as rivals.

  Never silence a crash by dropping a correct call. If the harness keeps the library's rules and
  a seed still crashes, that is a finding: keep the seed.
