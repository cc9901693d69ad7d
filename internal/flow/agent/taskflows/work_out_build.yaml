description: Find a recipe that builds the library.
role: coder
tools: [read_source, search_source, run_shell, try_build]
opens_with: [read_source]
max_turns: 25
budget_share: 1
prompt: |
  The usual recipes gave no library. Find one that does.

  Harrow runs the build once with plain clang and records the compile commands, so any build
  will do that compiles the library's sources with $CC or $CXX. It has no network and can install
  nothing. Tests, tools, documentation and optional dependencies are not needed.

  1. Start from the first error in the log, then read the build files and the project's own
     instructions. run_shell shows which programs and headers this machine has.
  2. Prefer the project's build system, with options that switch off what is missing. Next best
     is a script that generates what the sources need and compiles them. Do not change the
     library's code or stub out its functions: findings must hold for the real thing.
  3. Call try_build. When it succeeds, check that the files and headers that it lists are the
     library's. The last recipe that succeeded is used, so then stop.

  If a required dependency is missing, stop and name it.
