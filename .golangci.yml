version: "2"

run:
  timeout: 10m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    [bodyclose, depguard, errorlint, exhaustive, gocognit, gocritic, lll, misspell, nilerr, nolintlint, revive,
     unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [revive], text: context-as-argument}
      # A struct tag can't be broken over lines.
      - {linters: [lll], source: '`[^`]*\b(help|doc):"[^`]*`$'}
  settings:
    exhaustive:
      check: [switch, map]
      ignore-enum-types: ^(reflect\.Kind|go\.yaml\.in/.*|modernc\.org/.*)$
    gocognit: {min-complexity: 15}
    lll: {line-length: 120, tab-width: 4}
    errcheck:
      exclude-functions: [syscall.Close]
    depguard:
      rules:
        client-go:
          files: [$all, "!**/observers/cd/**", "!**/internal/selector/*.go"]
          deny: [{pkg: k8s.io, desc: only observers/cd talks to a cluster}]
        lean-client-go:
          files: [$all]
          deny:
            - {pkg: k8s.io/client-go/kubernetes, desc: &heavy it brings in every API type and triples the binary}
            - {pkg: k8s.io/client-go/discovery, desc: *heavy}
            - {pkg: k8s.io/client-go/informers, desc: *heavy}

        # Imports point down the table in docs/architecture.md. Each rule names some folders, and all that is above them.
        service:
          files: ["**/internal/service/**", "!$test"]
          deny:
            - &testbed {pkg: github.com/state/state/internal/testbed, desc: it is for tests}
            - &ui {pkg: github.com/state/state/internal/ui}
        work:
          files: ["**/internal/{apply,report,notify}/**", "!$test"]
          deny: [*testbed, *ui, &service {pkg: github.com/state/state/internal/service}]
        planner-observers-queries:
          files: ["**/{planner,observers,queries}/**", "!$test"]
          deny: [*testbed, *ui, *service,
                 &apply {pkg: github.com/state/state/internal/apply},
                 &report {pkg: github.com/state/state/internal/report},
                 &notify {pkg: github.com/state/state/internal/notify}]
        manifest-ledger:
          files: ["**/internal/{manifest,ledger}/**", "!$test"]
          deny: [*testbed, *ui, *service, *apply, *report, *notify,
                 &planner {pkg: github.com/state/state/planner},
                 &observers {pkg: github.com/state/state/observers},
                 &queries {pkg: github.com/state/state/queries}]
        bottom:
          files: ["**/{db,migrations}/**", "**/internal/{machine,secret,refusal,selector,version}/**", "!$test"]
          deny: [*testbed, *ui, *service, *apply, *report, *notify, *planner, *observers, *queries,
                 {pkg: github.com/state/state/internal/manifest},
                 {pkg: github.com/state/state/internal/ledger}]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
