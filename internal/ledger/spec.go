package ledger

import (
	"encoding/json"
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// A file's content of this length is stored apart from its spec, once for all the paths that have it.
const longContent = 512

type storedSpec struct {
	Type, Body string
	Content    string // the digest of a long one
}

// A specCache reads a spec or a content once, however many machines have it.
type specCache struct {
	specs    map[string]resource.Spec
	contents map[string]*string
}

func newSpecCache() specCache {
	return specCache{specs: map[string]resource.Spec{}, contents: map[string]*string{}}
}

func (c specCache) get(tx *db.Tx, hash string, stored storedSpec) resource.Spec {
	spec, isDecoded := c.specs[hash]
	if isDecoded {
		return spec
	}
	spec, err := resource.Decode(stored.Type, []byte(stored.Body))
	tx.Fail(err)
	if file, isFile := spec.Fields.(*resource.File); isFile && stored.Content != "" {
		file.Content = c.content(tx, stored.Content)
	}
	c.specs[hash] = spec
	return spec
}

func (c specCache) content(tx *db.Tx, digest string) *string {
	if c.contents[digest] == nil {
		text, found := db.First[string](tx.Query(`SELECT text FROM content WHERE digest = ?`, digest))
		if !found {
			tx.Fail(fmt.Errorf("the store lacks the content with the digest %s", digest))
		}
		c.contents[digest] = &text
	}
	return c.contents[digest]
}

// Spec reads a spec by its hash. It is the zero Spec if there is none.
func Spec(tx *db.Tx, hash string) resource.Spec {
	stored, found := db.First[storedSpec](tx.Query(`SELECT type, body, content FROM spec WHERE hash = ?`, hash))
	if !found {
		return resource.Spec{}
	}
	return newSpecCache().get(tx, hash, stored)
}

// Source reads the bytes of a file's source, if the spec has one.
func Source(tx *db.Tx, spec resource.Spec) []byte {
	bytes, found := KeptSource(tx, spec)
	if !found {
		tx.Fail(fmt.Errorf("the store lacks the source of %s: run `state load`", spec.ContentPath()))
	}
	return bytes
}

// KeptSource is Source for a recorded spec, whose bytes may be gone.
func KeptSource(tx *db.Tx, spec resource.Spec) (bytes []byte, found bool) {
	if spec.SourceDigest() == "" {
		return nil, true
	}
	return db.First[[]byte](tx.Query(`SELECT bytes FROM source WHERE digest = ?`, spec.SourceDigest()))
}

// StoreSpec stores a spec unless it is there.
func StoreSpec(tx *db.Tx, hash string, spec resource.Spec) {
	claims := db.JSON(resource.FormatClaims(spec.Claims()))
	removable := spec.Removable()
	var digest string
	file, isFile := spec.Fields.(*resource.File)
	if isFile && file.Content != nil && len(*file.Content) >= longContent {
		digest = storeContent(tx, *file.Content)
		rest := *file
		rest.Content = nil
		spec.Fields = &rest
	}
	body, err := json.Marshal(spec)
	tx.Fail(err)
	tx.Insert(`INSERT OR IGNORE INTO spec (hash, type, body, claims, removable, content)`,
		hash, spec.Type, string(body), claims, removable, db.Null(digest))
}

func storeContent(tx *db.Tx, text string) (digest string) {
	digest = resource.Digest([]byte(text))
	if !tx.Query(`SELECT 1 FROM content WHERE digest = ?`, digest).Exists() {
		tx.Exec(`INSERT INTO content (digest, text) VALUES (?, ?)`, digest, text)
	}
	return digest
}

// DropUnusedSpecs deletes those that no unit wants or has recorded.
func DropUnusedSpecs(tx *db.Tx) {
	tx.Exec(`
		DELETE FROM spec WHERE hash NOT IN (
		  SELECT wanted_spec FROM state UNION ALL SELECT recorded_spec FROM state WHERE recorded_spec <> wanted_spec
		  UNION ALL SELECT spec FROM claim WHERE spec IS NOT NULL)`)
	tx.Exec(`DELETE FROM content WHERE digest NOT IN (SELECT content FROM spec WHERE content IS NOT NULL)`)
}
