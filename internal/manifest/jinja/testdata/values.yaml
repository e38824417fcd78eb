ansible_managed: Ansible managed
p:
  name: shop
  port: 8080
  ratio: 1.50
  mode: 0644
  quoted: "0644"
  tls: yes
  debug: false
  nothing: null
  empty: []
  words: [beta, Alpha, gamma, beta]
  numbers: [3, 10, 2]
  zones: {west: 2, east: 1, north: null}
  servers:
    - {name: a, port: 80, roles: [web, eu], tags: {tier: gold}}
    - {name: b, port: 81, roles: [db], backup: true}
  odd: ["it's", 'say "hi"', "é😀", "a\nb", "", "yes", "1.5", "a: b", " x", "<&>", "a\tb", "-", "2020-01-02", "1:30", "*x"]
  long: "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
  nested: {z: [[1, 2], [], {k: v}], a: {b: {c: 1}, e: {}}, 10: ten}
derived:
  port: "{{ p.port }}"
  url: "http://{{ p.name }}:{{ derived_port }}/"
  escaped: '{{ "a.b" | regex_replace("(\w)\.", "\1-") }}'
  pair: "{{ (1, 2) }}"
derived_port: "{{ p.port + 1 }}"
built: "{% set l = [] %}{% for w in 'ab' %}{{ l.append(w) }}{% endfor %}{{ l }}"
broken: "{{ gone }}"
