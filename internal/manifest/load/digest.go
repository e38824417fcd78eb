package load

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest"
)

// A summary is the bytes that an instance's digest is made of.
type summary []byte

func (s *summary) text(texts ...string) {
	for _, text := range texts {
		s.number(int64(len(text)))
		*s = append(*s, text...)
	}
}

func (s *summary) number(numbers ...int64) {
	for _, number := range numbers {
		*s = binary.AppendVarint(*s, number)
	}
}

func (s *summary) flag(flags ...bool) {
	for _, flag := range flags {
		*s = strconv.AppendBool(*s, flag)
	}
}

// digestOf covers all that is stored of a declared instance. It names others by id, since it is needed before their
// keys are known, and an id keeps its key for as long as it stays in the manifest.
func (s *summary) digestOf(r *row, in *manifest.Instance, all []manifest.Instance) int64 {
	*s = (*s)[:0]
	s.text(r.ID.String(), r.Type, r.Machine, r.Tags, r.Family, r.Description, r.Unsupported, r.IgnoreDrift, r.Destroy)
	s.number(r.Host, r.Depth, r.TimeoutMS, r.SettleMS)
	s.flag(r.HasSettle, r.IsUnit, r.Checkable, r.Assertion, r.PreventDestroy, r.KeepDiffs)
	if r.Manual || r.Latest { // only then, so that older digests hold
		s.flag(r.Manual, r.Latest)
	}
	if in.Spec != nil {
		s.text(in.Spec.Hash, in.TriggerHash)
	}
	if in.TriggersAwaitFacts {
		s.flag(true)
	}
	for _, e := range in.Needs {
		s.text(all[e.To].ID)
		s.flag(e.Triggers)
	}
	sum := sha256.Sum256(*s)
	return int64(binary.BigEndian.Uint64(sum[:]) | 1)
}

// readDigests returns the key of each digest, and the keys that have none.
// It selects one concatenated value, which is five times as fast as a row for each.
func readDigests(tx *db.Tx) (keys map[int64]int64, others []int64) {
	list := db.One[string](tx.Query(`SELECT group_concat(key || ' ' || coalesce(digest, 0)) FROM instance`))
	keys = make(map[int64]int64, strings.Count(list, ","))
	for pair := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		keyText, digestText, _ := strings.Cut(pair, " ")
		key, _ := strconv.ParseInt(keyText, 10, 64)
		digest, _ := strconv.ParseInt(digestText, 10, 64)
		if _, isTaken := keys[digest]; isTaken || digest == 0 {
			others = append(others, key)
		} else {
			keys[digest] = key
		}
	}
	return keys, others
}
