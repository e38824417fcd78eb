# The service's manifest, to copy to /etc/state. Add your machines and clusters.
name: fleet
store: /var/lib/state/state.db

facts:
  kinds: [facts]

resources:
  hosts-file: {type: file, path: /etc/hosts, assert: true}
