recipe:
  name: nginx-site
  description: nginx with one site, reloaded when the site changes.
  inputs:
    domain: {type: string, description: The server's name.}
    port: {type: int, default: 80}

resources:
  pkg: {type: package, packages: [nginx]}
  headers:
    type: file
    path: /etc/nginx/snippets/headers.conf
    source: files/headers.conf
    mode: "0644"
    depends_on: [pkg]
  site:
    type: file
    path: "/etc/nginx/conf.d/{{inputs.domain}}.conf"
    mode: "0644"
    content: |
      server {
        listen {{inputs.port}};
        server_name {{inputs.domain}} {{machine.hostname}};
        include snippets/headers.conf;
      }
    depends_on: [headers]
  run: {type: service, name: nginx, enabled: true, reload: true, triggers: [site, headers]}
  listens: {type: port, port: "{{inputs.port}}", depends_on: [run]}
  answers: {type: http, url: "http://localhost:{{inputs.port}}/", depends_on: [run]}
