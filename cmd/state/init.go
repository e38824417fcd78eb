package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/state/state/internal/manifest"
)

//go:embed init.yaml
var starterManifest []byte

type initCmd struct{}

func (initCmd) Run(e *env) error {
	path := cmp.Or(e.Manifest, manifest.FileName)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and was left as it is", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(starterManifest)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return e.report(initResult{path}, func() { e.stdout.Linef("Wrote %s. Next: state plan --refresh", path) })
}

type initResult struct {
	Manifest string `json:"manifest"`
}
