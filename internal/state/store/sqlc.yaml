version: "2"
sql:
  - engine: sqlite
    schema: migrations
    queries: queries
    gen:
      go:
        package: store
        out: .
        emit_empty_slices: true
        query_parameter_limit: 3
        initialisms: [id, api, cwe, usd]
        emit_exact_table_names: true
        rename: # rows that stand for a domain type stay inside the package
          { harnesses: harnessRow, revisions: revisionRow, rounds: roundRow, dictionaries: dictionaryRow, analyses: analysisRow,
            actions: Action, campaigns: Campaign, corrections: Correction, covered_files: CoveredFile, messages: Message,
            steps: Step, transcripts: Transcript,
            findings: findingRow, patches: patchRow, suspects: suspectRow, variants: variantRow, reviews: reviewRow, taken: takenRow,
            fleet: fleetRow }
        overrides:
          - { db_type: INTEGER, go_type: int }
          - { column: project.origin, go_type: { type: OriginJSON } }
          - { column: project.settings, go_type: { type: SettingsJSON } }
          - { column: "*.snapshot", go_type: { type: SnapshotJSON } }
          - { column: analyses.library, go_type: { type: LibraryJSON } }
          - { column: analyses.refused, go_type: { type: RefusedJSON } }
          - { column: analyses.api, go_type: { type: IndexJSON } }
          - { column: analyses.model, go_type: { type: ModelJSON } }
          - { column: corrections.correction, go_type: { type: CorrectionJSON } }
          - { column: campaigns.state, go_type: { type: CampaignState } }
          - { column: campaigns.stage, go_type: { type: Stage } }
          - { column: campaigns.limits, go_type: { type: LimitsJSON } }
          - { column: "*.coverage", go_type: { type: TotalsJSON } }
          - { column: harnesses.origin, go_type: harrow/internal/fuzz/harness.Origin }
          - { column: harnesses.state, go_type: harrow/internal/fuzz/harness.State }
          - { column: harnesses.target, go_type: { type: TargetJSON } }
          - { column: harnesses.format, go_type: harrow/internal/fuzz/mutator.Format }
          - { column: revisions.language, go_type: harrow/internal/library/build.Language }
          - { column: revisions.flags, go_type: { type: StringsJSON } }
          - { column: revisions.terms, go_type: { type: TermsJSON } }
          - { column: revisions.layout, go_type: { type: LayoutJSON } }
          - { column: dictionaries.origin, go_type: harrow/internal/fuzz/harness.TokenOrigin }
          - { column: rounds.kind, go_type: harrow/internal/fuzz/round.Kind }
          - { column: rounds.state, go_type: harrow/internal/fuzz/round.State }
          - { column: rounds.execs, go_type: int64 }
          - { column: rounds.credits, go_type: { type: CreditsJSON } }
          - { column: rounds.project_coverage, go_type: { type: TotalsJSON } }
          - { column: fleet.census, go_type: { type: CensusJSON } }
          - { column: suspects.origin, go_type: harrow/internal/crash/finding.Origin }
          - { column: covered_files.totals, go_type: { type: TotalsJSON } }
          - { column: covered_files.detail, go_type: { type: CoveredFileJSON } }
          - { column: taken.branches, go_type: harrow/internal/fuzz/cover.Branches }
          - { column: reviews.review, go_type: { type: ReviewJSON } }
          - { column: actions.kind, go_type: { type: ActionKind } }
          - { column: actions.gaps, go_type: { type: PlacesJSON } }
          - { column: findings.id, go_type: harrow/internal/crash/finding.ID }
          - { column: findings.duplicate_of, go_type: harrow/internal/crash/finding.ID }
          - { column: "*.finding_id", go_type: harrow/internal/crash/finding.ID }
          - { column: findings.status, go_type: harrow/internal/crash/finding.Status }
          - { column: findings.verdict, go_type: harrow/internal/crash/finding.Verdict }
          - { column: findings.class, go_type: harrow/internal/crash/sanitizer.Class }
          - { column: findings.severity, go_type: harrow/internal/crash/sanitizer.Severity }
          - { column: findings.by_rules, go_type: { type: JudgementJSON } }
          - { column: findings.judgement, go_type: { type: JudgementJSON } }
          - { column: findings.regression, go_type: { type: RegressionJSON } }
          - { column: findings.ruling, go_type: { type: RulingJSON } }
          - { column: findings.past, go_type: { type: PastJSON } }
          - { column: findings.identity, go_type: { type: IdentityJSON } }
          - { column: findings.kinship, go_type: harrow/internal/crash/finding.Kinship }
          - { column: variants.earlier, go_type: { type: HistoryJSON } }
          - { column: variants.facts, go_type: { type: FactsJSON } }
          - { column: variants.recipe, go_type: { type: RecipeJSON } }
          - { column: variants.trials, go_type: { type: TrialsJSON } }
          - { column: variants.crash, go_type: { type: CrashJSON } }
          - { column: variants.excerpts, go_type: { type: ExcerptsJSON } }
          - { column: patches.checks, go_type: { type: ChecksJSON } }
          - { column: patches.also_mends, go_type: { type: FindingIDsJSON } }
          - { column: transcripts.outcome, go_type: { type: StepOutcome } }
          - { column: messages.speaker, go_type: { type: Speaker } }
