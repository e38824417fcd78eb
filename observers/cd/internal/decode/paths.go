package decode

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

const pathsAnnotation = "argocd.argoproj.io/manifest-generate-paths"

// paths lists what the app is known to be made from: its sources' folders, their value files, and what its annotation
// adds. "." is a whole repository.
func (o *object) paths() (paths []string) {
	sources := o.Spec.all()
	if o.Spec.Hydrator != nil {
		sources = []objectSource{o.Spec.Hydrator.Dry}
	}
	annotated := o.annotatedPaths()
	for _, source := range sources {
		if len(sources) > 1 || bytes.Contains(source.Helm, []byte("valueFiles")) {
			paths = append(paths, source.reads(sources)...)
		}
		if !source.isGit() || source.Path == "" && source.Ref != "" {
			continue
		}
		paths = append(paths, path.Join(".", source.Path))
		for _, named := range annotated {
			if path.IsAbs(named) {
				paths = append(paths, path.Join(".", named))
			} else {
				paths = append(paths, path.Join(source.Path, named))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (o *object) annotatedPaths() (paths []string) {
	if !bytes.Contains(o.Metadata.Annotations, []byte(pathsAnnotation)) {
		return nil
	}
	var annotations map[string]string
	_ = json.Unmarshal(o.Metadata.Annotations, &annotations) // anything else names no path
	for named := range strings.SplitSeq(annotations[pathsAnnotation], ";") {
		if named = strings.TrimSpace(named); named != "" {
			paths = append(paths, named)
		}
	}
	return paths
}
