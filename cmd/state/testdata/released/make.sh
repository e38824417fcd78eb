#!/bin/sh
# Makes format-N here: a store of this checkout's format with a row in every table, its manifest and its journal.
# It needs dpkg, and user namespaces.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
listings=$here/../../../../observers/cd/testdata
work=/tmp/shop # the store remembers its manifest's path
mkdir "$work"
trap 'rm -r "$work"' EXIT
(cd "$here/../.." && go build -o "$work/state" .)
cd "$work"
export STATE_ACTOR=example STATE_DB=$work/live.db HOME=$work XDG_STATE_HOME=

# The machine box is this one, with a made-up name, system and packages.
mkdir -p box advisories
printf 'ID=debian\nVERSION_ID=12\n' >box/os-release
package='Package: %s\nSource: %s\nVersion: 1.0\nStatus: install ok installed\nArchitecture: all\nMaintainer: x\nDescription: x\n\n'
# shellcheck disable=SC2059 # it is the format
printf "$package" libshop shop linux-image-6.1.0-1-amd64 linux >box/status
printf '#!/bin/sh\n/bin/uname "$@" | sed "s/%s/6.1.0-1-amd64/"\n' "$(uname -r)" >box/uname
printf '#!/bin/sh\n' >box/apt
cat >box/enter <<'END'
#!/bin/sh
export DPKG_ADMINDIR=$PWD/box PATH=$PWD/box:$PATH
exec unshare -rmun sh -c 'hostname box && mount --bind box/os-release /etc/os-release && exec "$@"' sh "$@"
END
chmod +x box/uname box/apt box/enter
cat >advisories/shop.json <<'END'
{"id": "EXAMPLE-1", "upstream": ["CVE-2099-0001"], "published": "2026-02-03T00:00:00Z", "modified": "2026-02-03T00:00:00Z",
 "affected": [{"package": {"ecosystem": "Debian:12", "name": "shop"},
               "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "1.1"}]}]}]}
END

echo 'listen 80;' >source.txt
cat >released.yaml <<'END'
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
END
cat >more.yaml <<END
resources:
  long: {type: file, path: long.txt, content: "$(seq -s ' ' 200)"}
  first:
    type: composite
    resources: {step: {type: task, command: "true", for_each: [$(seq -s , 20)]}}
  second:
    type: composite
    depends_on: [first]
    resources: {step: {type: task, command: "true", for_each: [$(seq -s , 20)]}}
END
sed 's/triggers: \[site/&, old/' released.yaml >state.yaml
echo '  old: {type: file, path: old.conf, content: old}' >>state.yaml

echo '{"kind": "List", "items": []}' | ./state observe cd --from - --cluster pruned || [ $? = 3 ]
sleep 3
./state prune --older-than 1s

for poll in "$listings"/hydrator/poll-*.json; do ./state observe cd --from "$poll" --cluster hydrated; done
for poll in "$listings"/history-rolls/poll-*.json; do
	cp "$poll" apps.json
	./state observe || [ $? = 3 ] # far can't be reached
done

for team in shop pay; do
	echo '{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "status": {},
		"metadata": {"name": "moved", "namespace": "argocd"}, "spec": {"project": "'$team'"}}' |
		./state observe cd --from - --cluster teams
done

git clone --quiet --bare "$listings"/controller/skipped-commit/repo.bundle repo.git
for poll in "$listings"/controller/skipped-commit/poll-*.json; do
	sed 's|"repoURL":"[^"]*"|"repoURL":"/tmp/shop/repo.git"|g' "$poll" |
		./state observe cd --from - --cluster with-git --git --git-local
done
echo '{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
	"metadata": {"name": "odd", "namespace": "argocd"}, "status": 7}]}' |
	./state observe cd --from - --cluster unreadable || [ $? = 3 ]

for days in 30 90; do
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=shop.example.com -days $days -keyout key -out shop.pem
	./state observe facts || [ $? = 3 ]
	sleep 1
done

./state apply edge broken --yes || [ $? = 1 ]
cp released.yaml state.yaml
chmod 600 site.conf

# Another store leaves a unit in the journal that this one never had.
mkdir other
echo '{name: released, resources: {stray: {type: file, path: /tmp/shop/stray.conf, content: stray}}}' >other/state.yaml
./state -C other --db other.db apply --yes
./state observe || [ $? = 3 ]
./state hold far --for 1d --reason 'disk swap'

# Only a watch of a running API server leaves this row.
sqlite3 live.db "INSERT INTO watch_cursor VALUES ('hydrated', 'argoproj.io', '', 'https://kube.example.com', '1', 0)"

folder=$here/format-$(./state version | sed 's/.* //')
mkdir "$folder"
./state backup "$folder/state.db"
cp state.yaml more.yaml source.txt "$folder"
cp -R .local/state/state/journal "$folder"
