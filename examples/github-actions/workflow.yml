# Copy this to .github/workflows/. It comments the plan on each pull request, and after the merge applies just that plan.
#
# It needs the secret STATE_TOKEN and three variables. STATE_SERVER is the server's URL. PLAN_RUNNER is the label of any
# runner with state and gh. APPLY_RUNNER is that of the one where `state serve` runs, from a clone in /srv/infra. Only
# that one has the store and the ssh keys, so never let it run the code of a pull request.
name: state

on:
  pull_request:
    branches: [main]
    types: [opened, reopened, synchronize, closed]

permissions:
  contents: read
  pull-requests: write

env:
  GH_TOKEN: ${{ github.token }}
  GH_REPO: ${{ github.repository }}
  NUMBER: ${{ github.event.pull_request.number }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    if: github.event.action != 'closed'
    runs-on: ${{ vars.PLAN_RUNNER }}
    steps:
      - uses: actions/checkout@v4
      - run: state load --strict --dry-run
      - run: state plan --scratch -o markdown >"$RUNNER_TEMP/plan.md"
        env:
          STATE_SERVER: ${{ vars.STATE_SERVER }}
          STATE_TOKEN: ${{ secrets.STATE_TOKEN }}
      - run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/plan.md"

  apply:
    if: github.event.pull_request.merged
    runs-on: ${{ vars.APPLY_RUNNER }}
    concurrency: state-apply
    env:
      COMMIT: ${{ github.event.pull_request.merge_commit_sha }}
      STATE_ACTOR: ${{ github.event.pull_request.merged_by.login }}
      TITLE: ${{ github.event.pull_request.title }}
    steps:
      # Anyone can comment, so only this workflow's comments count, and of those the last.
      - name: Read the digest that was reviewed
        run: |
          # shellcheck disable=SC2016 # the backticks are Markdown
          gh api --paginate "repos/$GH_REPO/issues/$NUMBER/comments" --jq '
            .[] | select(.user.login == "github-actions[bot]") | .body
            | capture("^### [^\n]*\n\nDigest: `(?<digest>[0-9a-f]+)`").digest' | tail -n 1 >"$RUNNER_TEMP/digest"
      - name: Apply it
        working-directory: /srv/infra
        run: |
          git fetch origin
          git merge --ff-only "$COMMIT"
          state apply --yes --expect "$(cat "$RUNNER_TEMP/digest")" --reason "#$NUMBER $TITLE"
