description: Write the opening of the campaign's report.
role: writer
tools: [get_status, coverage_gaps, read_finding, submit_summary]
opens_with: [get_status, coverage_gaps]
ends_with: [submit_summary]
max_turns: 4
budget_share: 1
prompt: |
  Write at most six plain sentences for the project's maintainer: what needs their attention
  first, by finding ID; how much of the library was reached; and the largest part that was not,
  with what would reach it. Use only figures that the tools gave you. No findings means that none
  were found in this time, not that the code is safe. Hand the text in with submit_summary.
