# Sends each team the alerts of its own CD project, and all others to whoever is on call. To mute one team's apps:
#   amtool silence add project=shop --duration 2h --comment 'database migration'
route:
  receiver: on-call
  group_by: [alertname, project]
  group_wait: 30s
  group_interval: 5m
  routes:
    - {receiver: shop, matchers: ['project="shop"']}
receivers:
  - name: on-call
    webhook_configs: [{url: "https://hooks.example.com/on-call"}]
  - name: shop
    webhook_configs: [{url: "https://hooks.example.com/shop"}]
