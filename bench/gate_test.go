package bench

import "testing"

// The gate has nothing to look for in a query that reads only what the manifest says.
func BenchmarkGate(b *testing.B) {
	dir := project(b, newFleet(10_000).manifest())
	state(b, dir, "load").run(b)
	const where = " from units where id = 'c7/u353@localhost'"
	gated := state(b, dir, "query", "select condition"+where).expect(b, "undeployed")
	costs := medians(b, 201, gated, state(b, dir, "query", "select type"+where).expect(b, "task"))
	compare("a small query on what was observed, against one on the manifest",
		costs[0].wall, costs[1].wall, "1.1 times")
}
