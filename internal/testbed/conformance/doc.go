// Package conformance holds each type of resource to its promises, on real tools. It has only tests: one table of
// scenarios for each type, run by the real command against the hosts that .ci/hosts builds. `task conformance` runs it.
package conformance
