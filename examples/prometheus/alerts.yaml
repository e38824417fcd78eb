# Scrape state serve with its token:
#   - job_name: state
#     authorization: {credentials_file: /etc/prometheus/state.token}
#     static_configs: [{targets: ["127.0.0.1:7878"]}]
#
# Each root cause is an alert of its own, with the labels kind, subject, machine, cluster and project. Route and silence
# by those, as alertmanager.yaml does.
groups:
  - name: state
    rules:
      - alert: StateBlind
        expr: state_problem{kind=~"unreachable|cluster|stale|quiet|unknown|unreadable|facts"}
        for: 10m
        annotations: {summary: "{{ $labels.subject }} can't be seen ({{ $labels.kind }}): state status"}
      # An app has had its cluster's grace by the time that it is any of these.
      - alert: StateRolloutStuck
        expr: state_problem{kind=~"stuck|behind|out-of-sync|owed-run"}
        for: 10m
        annotations: {summary: "{{ $labels.subject }} hasn't rolled out ({{ $labels.kind }}): state status"}
      # Any other kind, also one that a later release adds.
      - alert: StateBroken
        expr: state_problem{kind!~"unreachable|cluster|stale|quiet|unknown|unreadable|facts|stuck|behind|out-of-sync|owed-run"}
        for: 2m
        annotations: {summary: "{{ $labels.subject }} has a problem ({{ $labels.kind }}): state status"}
      - alert: StateTooManyProblems
        expr: state_problems_omitted > 0
        for: 2m
        annotations: {summary: "{{ $value }} more root causes have no alert of their own: state query problems"}
      - alert: StateSilent
        expr: absent(state_problems_omitted)
        for: 10m
        annotations: {summary: "state serve isn't scraped, so no other alert can fire: state status"}
