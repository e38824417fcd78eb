#!/bin/sh
# Makes format-N here: a store of this checkout's format with a row in every table, and its manifest.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
listings=$here/../../../../observers/cd/testdata
work=/tmp/shop # the store remembers its manifest's path
mkdir "$work"
trap 'rm -r "$work"' EXIT
(cd "$here/../.." && go build -o "$work/state" .)
cd "$work"
export STATE_ACTOR=example STATE_DB=$work/live.db

echo 'listen 80;' >source.txt
cat >released.yaml <<'END'
name: released
machines: {far: {exec: ["false"]}}
clusters: {prod: {from: apps.json}}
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
END
sed 's/triggers: \[site/&, old/' released.yaml >state.yaml
echo '  old: {type: file, path: old.conf, content: old}' >>state.yaml

for poll in "$listings"/hydrator/poll-*.json; do ./state observe cd --from "$poll" --cluster hydrated; done
for poll in "$listings"/history-rolls/poll-*.json; do
	cp "$poll" apps.json
	./state observe || [ $? = 3 ] # far can't be reached
done
./state apply edge broken --yes || [ $? = 1 ]
cp released.yaml state.yaml
chmod 600 site.conf
./state observe || [ $? = 3 ]

folder=$here/format-$(./state version | sed 's/.* //')
mkdir "$folder"
./state backup "$folder/state.db"
cp state.yaml source.txt "$folder"
