# Scrape state serve with its token:
#   - job_name: state
#     authorization: {credentials_file: /etc/prometheus/state.token}
#     static_configs: [{targets: ["127.0.0.1:7878"]}]
groups:
  - name: state
    rules:
      - alert: StateUnitsBroken
        expr: state_units{condition=~"drifted|failed"} > 0
        for: 15m
        annotations: {summary: "{{ $value }} units are {{ $labels.condition }}: state query drift"}
      - alert: StateMachinesUnreachable
        expr: state_machines{reachable="false"} > 0
        for: 15m
        annotations: {summary: "{{ $value }} machines can't be reached: state query blind-spots"}
      - alert: StateApplicationsDegraded
        expr: sum by (cluster) (state_applications{health="Degraded"}) > 0
        for: 10m
        annotations: {summary: "{{ $value }} applications are Degraded in {{ $labels.cluster }}: state query unhealthy-apps"}
      - alert: StateApplicationsBehind
        expr: state_applications_behind > 0
        for: 1h
        annotations: {summary: "{{ $value }} applications are behind in {{ $labels.cluster }}: state query stuck-apps"}
      - alert: StateObserverBlind
        expr: time() - state_observer_last_success_timestamp_seconds > 3600
        for: 5m
        annotations: {summary: "The {{ $labels.kind }} observer hasn't seen all of {{ $labels.subject }} for an hour: state status"}
      - alert: StateManifestBroken
        expr: state_manifest_valid == 0
        for: 10m
        annotations: {summary: "The manifest can't be loaded: state load --dry-run"}
