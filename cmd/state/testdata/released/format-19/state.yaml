name: released
journal: true
includes: [more.yaml]
machines: {far: {exec: ["false"]}, box: {exec: [box/enter]}}
clusters: {prod: {from: apps.json}}
facts: {machine: box, kinds: [facts, packages, certificates], certificates: [/tmp/shop/*.pem]}
advisories: {from: advisories}
notify: [{command: "false"}]
resources:
  api: {type: application, name: web}
  edge:
    type: composite
    resources:
      site: {type: file, path: site.conf, source: source.txt, mode: "0644"}
      run: {type: task, command: echo restarted, triggers: [site]}
  seen: {type: file, path: /, state: directory}
  broken: {type: task, command: echo no; exit 1}
  remote: {type: package, machine: far, packages: [nginx]}
  debian: {type: file, machine: box, path: /, state: directory, when: ansible_os_family == 'Debian'}
  certified: {type: query, sql: select path from certificates}
