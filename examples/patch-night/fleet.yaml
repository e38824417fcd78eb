# Each web machine has the name of its server in HAProxy's backend `web`. lb1 needs socat.
machines:
  lb1: {addr: lb1.example.com, sudo: true}
  web1: {addr: web1.example.com, sudo: true, roles: [web]}
  web2: {addr: web2.example.com, sudo: true, roles: [web]}

params:
  pool: /usr/local/sbin/pool
  socket: /run/haproxy/admin.sock # a stats socket with level admin
  settle: 2m
