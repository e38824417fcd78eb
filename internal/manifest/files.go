package manifest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest/yamldoc"
)

// A fileSet reads the files that a manifest names, and lists them as its inputs.
type fileSet struct {
	inputs        []Input
	known         map[string]bool // the paths of inputs
	bytes         int64
	sources       map[string][]byte // by digest
	sourceDigests map[string]string // by path
}

func newFileSet() *fileSet {
	return &fileSet{known: map[string]bool{}, sources: map[string][]byte{}, sourceDigests: map[string]string{}}
}

// readFile reads one input, within what is left of the limit, and remembers it even if that fails.
func (s *fileSet) readFile(path string) ([]byte, error) {
	input, data, err := readInput(path, maxInputBytes-s.bytes)
	if errors.Is(err, errTooLarge) {
		refuse(yamldoc.Place{File: path}, "the manifest and the files it names pass the limit of 256 MiB")
	}
	s.bytes += int64(len(data))
	s.remember(input)
	return data, err
}

func (s *fileSet) remember(input Input) {
	if !s.known[input.Path] {
		s.known[input.Path] = true
		s.inputs = append(s.inputs, input)
	}
}

func (s *fileSet) readSource(path string) (digest string, err error) {
	if digest, ok := s.sourceDigests[path]; ok {
		return digest, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		s.remember(Input{Path: path})
		return "", errors.New("not a regular file")
	}
	data, err := s.readFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", pathErr.Err
	}
	digest = resource.Digest(data)
	s.sourceDigests[path] = digest
	s.sources[digest] = data
	return digest, err
}

// watchTree makes inputs of a folder and all in it, so that a file which is added or edited there is noticed.
func (s *fileSet) watchTree(root string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, _ error) error {
		path := filepath.Join(root, name)
		if isFolder(path) {
			s.remember(folderInput(path))
		} else {
			_, _ = s.readFile(path) // Ansible reports a file that can't be read
		}
		return nil
	})
}

// parseFile returns a file's one document. It returns an error only if the file can't be read.
func (r *reader) parseFile(path string) (yamldoc.Value, error) {
	data, err := r.files.readFile(path)
	if err != nil {
		return yamldoc.Value{}, err
	}
	if len(data) > maxYAMLBytes {
		refuse(yamldoc.Place{File: path},
			"this file is past the limit of 32 MiB for one YAML file: split it into includes")
	}
	return r.parse(path, data), nil
}

// parse refuses the manifest at a syntax error, since nothing more can be read of that file.
func (r *reader) parse(path string, data []byte) yamldoc.Value {
	root, failure := r.Parse(path, data)
	if failure != nil {
		panic(refusal(*failure))
	}
	return root
}
