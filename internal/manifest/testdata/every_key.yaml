resources:
  task: {type: task, completion_check: a, command: b, working_dir: /c, output_artifacts: [e, d], unknown_exit_codes: [3], rerun_on_change: true, sudo: true}
  bare-task: {type: task, command: b}
  file: {type: file, path: /a, content: "b {{secrets.C}}", owner: d, group: e, mode: 600, validate: f %s}
  sourced: {type: file, machine: second, path: /a, source: source.txt}
  link: {type: file, machine: third, path: /a, state: symlink, target: b}
  package: {type: package, packages: [b, a], provider: apt, version: "1"}
  service: {type: service, name: a, enabled: false, reload: true, triggers: [file, sourced]}
  user: {type: user, name: a, uid: 0, shell: /b, home: /c, groups: [d], system_user: true}
  cron: {type: cron, name: a, schedule: "@daily", command: b, user: c, triggers: [service]}
  mount: {type: mount, path: /a, source: b, fstype: c, options: d}
  port: {type: port, port: 1}
  http: {type: http, url: "http://a", contains: b}
  application: {type: application, name: a, namespace: b, cluster: c, revision: d}
checks:
  check: {command: a, expect_exit: 1}
machines: {second: {}, third: {}}
