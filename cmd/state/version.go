package main

import (
	"runtime/debug"

	"github.com/state/state/db"
)

// version is set by the linker in a release.
var version string

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

type versionCmd struct{}

func (versionCmd) Run(e *env) error {
	return e.report(versionResult{currentVersion(), db.Format()}, func() { e.stdout.Linef("state %s, store format %d", currentVersion(), db.Format()) })
}

type versionResult struct {
	Version     string `json:"version"`
	StoreFormat int    `json:"store_format"`
}
