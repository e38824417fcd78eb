# A made-up fleet. Each machine is a folder under machines/, and each cluster a saved listing.
name: shop

machines:
  web1:
    exec:
      - sh
      - -c
      - &enter |
        cd "machines/$0" 2>/dev/null || { echo "no route to host" >&2; exit 1; }
        export XDG_STATE_HOME="$PWD/var" # keeps its journal out of your home
        exec "$@"
      - web1
    roles: [web]
  web2: {exec: [sh, -c, *enter, web2], roles: [web]}
  web3: {exec: [sh, -c, *enter, web3], roles: [web]}
  web4: {exec: [sh, -c, *enter, web4], roles: [web]}
  db1: {exec: [sh, -c, *enter, db1], roles: [db]}
  db2: {exec: [sh, -c, *enter, db2], roles: [db]}

clusters:
  prod: {from: prod.json}
  staging: {from: staging.json}

params:
  workers: 4

resources:
  base:
    type: composite
    machine: all
    resources:
      motd: {type: file, path: etc/motd, content: "{{machine.name}}\n", mode: "0644"}
      sshd: {type: file, path: etc/sshd_config, content: "PasswordAuthentication no\n", mode: "0600"}
      disk: {type: task, completion_check: 'if [ -e full ]; then echo "/var is 97% full"; exit 1; fi'}
  db:
    type: composite
    machine: role:db
    resources:
      config: {type: file, path: etc/postgresql.conf, content: "max_connections = 200\n"}
      schema: {type: task, completion_check: test -e schema-42, command: touch schema-42, depends_on: [config]}
  api: {type: application, cluster: prod, name: shop-api, depends_on: [db/schema]}
  edge:
    type: composite
    machine: role:web
    resources:
      site: {type: file, path: etc/nginx.conf, content: "worker_processes {{params.workers}};\n", mode: "0644", depends_on: [api]}
      run: {type: task, completion_check: test -e nginx.pid, command: touch nginx.pid && echo reloaded, triggers: [site]}
