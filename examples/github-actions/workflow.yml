# Copy this to .github/workflows/. It comments the plan on each pull request, and after the merge applies just that plan.
#
# It needs the secret STATE_TOKEN and three variables. STATE_SERVER is the server's URL. PLAN_RUNNER is the label of any
# runner with state and gh. APPLY_RUNNER is that of the one where `state serve` runs, from a clone in /srv/infra. Only
# that one has the store and the ssh keys, so never let it run the code of a pull request. It needs gh and flock.
#
# A merge is refused if its plan is no longer the one in its last comment, as when an earlier merge changed the same
# units. What it left undone is then in the plan of the next pull request. Or run `state apply` in /srv/infra.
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
      - run: |
          state load --strict --dry-run
          state plan --scratch -o markdown >"$RUNNER_TEMP/plan.md"
        env:
          STATE_SERVER: ${{ vars.STATE_SERVER }}
          STATE_TOKEN: ${{ secrets.STATE_TOKEN }}
      - run: gh api --silent "repos/$GH_REPO/issues/$NUMBER/comments" -F body=@"$RUNNER_TEMP/plan.md"

  # It has no `concurrency`, which by default cancels a waiting job when another arrives. And jobs may start in any
  # order. So they take turns by a lock, and each first applies the earlier merges that are still due.
  apply:
    if: github.event.pull_request.merged
    runs-on: ${{ vars.APPLY_RUNNER }}
    env:
      COMMIT: ${{ github.event.pull_request.merge_commit_sha }}
    steps:
      - name: Apply each merge up to this one, as it was reviewed
        working-directory: /srv/infra
        run: |
          # Anyone can comment, so only this workflow's comments count, and of those the last before the merge.
          reviewed_digest() {
            # shellcheck disable=SC2016 # the backticks are Markdown
            MERGED_AT=$2 gh api --paginate "repos/$GH_REPO/issues/$1/comments" --jq '
              .[] | select(.user.login == "github-actions[bot]" and .created_at <= env.MERGED_AT) | .body
              | capture("^### [^\n]*\n\nDigest: `(?<digest>[0-9a-f]+)`").digest' | tail -n 1
          }

          # A refusal or a failure doesn't end the job, since a later plan may have been reviewed with what is left.
          apply_merge() {
            local commit=$1 number=$2 pull merged_at actor title digest
            pull=$(gh api "repos/$GH_REPO/pulls/$number" --jq '.merged_at + " " + .merged_by.login + " " + .title')
            read -r merged_at actor title <<<"$pull"
            digest=$(reviewed_digest "$number" "$merged_at")
            git merge --ff-only "$commit"
            if STATE_ACTOR=$actor state apply --yes --expect "${digest:-none}" --reason "#$number $title"; then
              git update-ref refs/state/applied "$commit"
            else
              echo "::warning::The apply of #$number was refused, or failed."
            fi
          }

          is_applied() { git merge-base --is-ancestor "$COMMIT" refs/state/applied 2>/dev/null; }

          catch_up() {
            local commits commit number
            git fetch origin
            commits=$(git rev-list --reverse --first-parent "HEAD..$COMMIT^")
            for commit in $commits; do
              number=$(SHA=$commit gh api "repos/$GH_REPO/commits/$commit/pulls" --jq '
                .[] | select(.merge_commit_sha == env.SHA) | .number')
              if [ -n "$number" ]; then apply_merge "$commit" "$number"; fi
            done
            # --ff-only also succeeds where the clone is ahead, and this digest isn't for that manifest.
            if ! is_applied && git merge-base --is-ancestor HEAD "$COMMIT"; then apply_merge "$COMMIT" "$NUMBER"; fi
          }

          exec 9>.git/state-apply.lock
          flock 9
          catch_up 9>&- # so that no daemon which an apply starts keeps the lock
          if ! is_applied; then
            echo "::error::#$NUMBER isn't applied. Review what is left with 'state plan --diff' in $PWD."
            exit 1
          fi
