package main

import (
	"testing"

	"github.com/state/state/internal/testbed"
)

const commitAll = "; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm edit"

// newRepository is a project whose folder is also its host's home.
func newRepository(t *testing.T) *project {
	t.Parallel()
	testbed.Program(t, "git")
	p := newProject(t, "")
	p.write(".gitignore", ".local\n*.db*\nrows\nconf\n")
	p.shell("git init -q")
	return p
}

func (p *project) freshClone() *project {
	clone := newProject(p.t, "")
	onOneHost(p, clone)
	clone.shell("git clone -q " + p.dir + " .")
	return clone
}

func TestAMovedManifestKeepsItsJournalAndACopyGetsItsOwn(t *testing.T) {
	p := newRepository(t)
	const rest = "resources:\n  " + seed + "\n"
	p.write("x/state.yaml", rest+"  "+conf("one")+"\n")
	p.shell(":" + commitAll)
	p.run(0, "-C x apply --yes")
	p.shell("git mv x y")
	p.run(0, "-C y --db staged.db apply --yes", "Nothing to do")
	p.shell(":" + commitAll + "; git mv y/state.yaml y/prod.yaml" + commitAll)
	p.freshClone().run(0, "-f y/prod.yaml apply --yes", "Nothing to do")

	p.write("y/prod.yaml", rest)
	p.shell(":" + commitAll)
	p.freshClone().run(0, "-f y/prod.yaml apply --yes", "DESTROY  conf@")
	p.wantFile("rows", "row\n")

	p.shell("mkdir x z; cp y/prod.yaml x/state.yaml; cp y/prod.yaml z/state.yaml" + commitAll)
	clone := p.freshClone()
	clone.run(0, "-C x apply --yes")
	clone.run(0, "-C z apply --yes")
	p.wantFile("rows", "row\nrow\nrow\n")
}

func TestAMoveThatGitCannotFollowIsLinkedByItsStore(t *testing.T) {
	p := newRepository(t)
	p.write("x/state.yaml", "resources: {"+seed+"}\n")
	p.shell(":" + commitAll)
	p.run(0, "-C x apply --yes")
	p.shell("git mv x y; seq -f '# %g' 100 >>y/state.yaml" + commitAll)
	p.run(0, "-C y apply --yes", "Nothing to do")
	p.freshClone().run(0, "-C y apply --yes", "Nothing to do")
}

func TestAJournalServesOneManifest(t *testing.T) {
	for name, prepare := range map[string]string{"in git": ":" + commitAll, "outside": "rm -rf .git"} {
		t.Run(name, func(t *testing.T) {
			p := newRepository(t)
			for _, stage := range []string{"prod", "staging"} {
				p.write(stage+".yaml", "name: shop\nresources: {mig: {type: task, command: echo "+stage+" >>~/rows}}\n")
			}
			p.shell(prepare)
			const staging = "-f staging.yaml --db staging.db "
			p.run(0, "-f prod.yaml --db prod.db apply --yes")
			p.run(1, staging+"apply --yes", "prod.yaml", "give each its own name")
			p.run(1, staging+"apply --yes --no-refresh", "give each its own name")

			p.shell("sed -i s/shop/staging/ staging.yaml")
			p.run(0, staging+"load --rename")
			p.run(0, staging+"apply --yes")
			p.run(0, "-f prod.yaml --db prod.db apply --yes", "Nothing to do")

			p.shell("mv prod.yaml live.yaml")
			p.run(0, "-f live.yaml --db live.db apply --yes", "Nothing to do")
			p.wantFile("rows", "prod\nstaging\n")
		})
	}
}

func TestAnEntryWithoutACommitIsCleanedUp(t *testing.T) {
	p := newRepository(t)
	p.manifest("name: shop\nresources: {" + conf("one") + "}")
	p.shell(":" + commitAll)
	p.run(0, "apply --yes")
	// Format 10 wrote none of these.
	p.shell(`sed -i -E 's/,"(manifest|commit|origin|applied_at)":"[^"]*"//g' .local/state/state/journal/shop/units.*`)
	p.manifest("name: shop\nresources: {}")
	p.shell(":" + commitAll + "; for i in $(seq 12); do echo $i >notes" + commitAll + "; done")
	p.freshClone().run(0, "apply --yes", "DESTROY  conf@")
	p.wantFile("conf", "(missing)")
}
