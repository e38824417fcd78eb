# Scrape state serve with its token:
#   - job_name: state
#     authorization: {credentials_file: /etc/prometheus/state.token}
#     static_configs: [{targets: ["127.0.0.1:7878"]}]
groups:
  - name: state
    rules:
      - alert: StateBlind
        expr: state_problems{kind=~"unreachable|cluster|stale|quiet|unknown|unreadable|facts"} > 0
        for: 15m
        annotations: {summary: "{{ $value }} things can't be seen: state query problems -p kind={{ $labels.kind }}"}
      - alert: StateRolloutStuck
        expr: state_problems{kind=~"behind|out-of-sync|owed-run"} > 0
        for: 1h
        annotations: {summary: "{{ $value }} things are {{ $labels.kind }}: state query problems -p kind={{ $labels.kind }}"}
      # Any other kind, also one that a later release adds.
      - alert: StateBroken
        expr: state_problems{kind!~"unreachable|cluster|stale|quiet|unknown|unreadable|facts|behind|out-of-sync|owed-run"} > 0
        for: 10m
        annotations: {summary: "{{ $value }} problems of kind {{ $labels.kind }}: state query problems -p kind={{ $labels.kind }}"}
      - alert: StateSilent
        expr: absent(state_problems)
        for: 15m
        annotations: {summary: "state serve isn't scraped, so no other alert can fire: state status"}
