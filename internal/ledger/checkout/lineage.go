package checkout

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// A Lineage tells a folder of a repository from all others, in whichever clone. It is zero outside git.
type Lineage struct {
	Folder string   `json:"folder"` // from the repository's top
	Marks  []string `json:"marks"`  // its first commits and, since a shallow clone lacks those, a hash of its origin
}

// LineageOf asks git about a folder.
func LineageOf(ctx context.Context, dir string) Lineage {
	c := Checkout{dir: dir}
	folder, err := c.git(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return Lineage{}
	}
	roots, _ := c.git(ctx, "rev-list", "--max-parents=0", "HEAD") // a new repository has none
	lineage := Lineage{Folder: strings.TrimSpace(folder), Marks: strings.Fields(roots)}
	if origin, err := c.git(ctx, "remote", "get-url", "origin"); err == nil { // the URL may hold a token
		lineage.Marks = append(lineage.Marks, fmt.Sprintf("%x", sha256.Sum256([]byte(origin))))
	}
	return lineage
}

// SameRepository reports whether both folders are in clones of one repository.
func (l Lineage) SameRepository(other Lineage) bool {
	return slices.ContainsFunc(l.Marks, func(mark string) bool { return slices.Contains(other.Marks, mark) })
}
