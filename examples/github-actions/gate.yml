# Copy this to .github/workflows/ in the repository that CD deploys from. It passes once the pushed commit is live and
# Healthy in each app that it names.
#
# It needs the variable GATE_RUNNER, which is the label of a runner that has state and can reach the cluster. It also
# needs the secret KUBECONFIG_TEXT, which is a kubeconfig that may list Applications.
name: landed

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  landed:
    runs-on: ${{ vars.GATE_RUNNER }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # so that a later commit which contains this one counts too
      - name: Wait for the commit
        env:
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG_TEXT }}
          KUBECONFIG: ${{ runner.temp }}/kubeconfig
          STATE_DB: ${{ runner.temp }}/state.db
        run: |
          (umask 077 && printf '%s\n' "$KUBECONFIG_TEXT" >"$KUBECONFIG")
          state landed HEAD 'shop-*' --repo . --wait 10m
