version: "3"

env:
  CGO_ENABLED: 0

tasks:
  build:
    desc: Build ./state
    cmd: go build -trimpath -o state ./cmd/state

  test:
    desc: Run the tests
    cmd: go test ./...

  conformance:
    desc: As root, build Debian hosts and try every type on them, as in `task conformance -- -run TestCron`
    vars:
      HOSTS: {sh: 'echo "${STATE_TEST_HOSTS:-${XDG_CACHE_HOME:-$HOME/.cache}/state-ci/hosts}"'}
    cmds:
      - .ci/hosts {{shellQuote .HOSTS}}
      - >-
        STATE_TEST_HOSTS={{shellQuote .HOSTS}} STATE_TEST_SHARE=
        go test -count=1 -timeout 1h ./internal/testbed/conformance {{.CLI_ARGS}}

  race:
    desc: Run a shorter set of tests under the race detector, which needs a C compiler
    cmd: >-
      CGO_ENABLED=1 go test -race -short -skip 'TestAgainstTheModel|TestDeepChain|TestFullDisk|InDebian|InANamespace|TestPaging|TestKilledAtRandom|TestCompletion' ./...

  lint:
    desc: Lint and type-check all code, tests too
    cmds:
      - golangci-lint run
      - go vet ./...

  soak:
    desc: Run the seeded tests with 25 times the seeds, the fuzzers for a minute each, and half an hour of serve
    cmds:
      - STATE_SOAK=25 go test -count=1 -timeout 2h -run 'Properties|Random|Simultaneous|Together' ./planner ./cmd/state
      - STATE_SOAK=50 go test -count=1 -timeout 2h -run Random ./internal/manifest/jinja
      - go test ./internal/manifest/jinja -run '^$' -fuzz FuzzTemplates -fuzztime 1m
      - go test ./internal/manifest -run '^$' -fuzz FuzzTemplates -fuzztime 1m
      - go test ./internal/machine/transport -run '^$' -fuzz FuzzFrames -fuzztime 1m
      - STATE_SOAK_LENGTH=30m go test -count=1 -timeout 1h -v ./bench/soak

  bench:
    desc: Time whole processes beside their peers, as in `task bench` or `task bench -- Plan`
    deps: [build]
    cmd: go test ./bench -run '^$' -bench {{.CLI_ARGS | default "."}} -benchtime 1x -timeout 1h

  picture:
    desc: Make docs/overview.png from the example week, with Chromium
    deps: [build]
    cmd: sh examples/week/picture.sh ./state docs/overview.png

  dist:
    desc: Build static binaries, a .deb for each Linux one, and checksums, into dist/
    cmd: sh packaging/dist.sh {{.CLI_ARGS}}
