package history

import (
	"cmp"
	"slices"
)

// A classification compares a deploy with those before it. A field is nil if unknown.
type classification struct {
	Rollback        *bool
	SettingsChanged *bool
}

// classifyDeploys classifies the deploys that are about to be added, and fills in what stored ones lack.
func (u *update) classifyDeploys(added []*deploy) {
	stored := u.deploysSince("")
	all := slices.SortedStableFunc(slices.Values(slices.Concat(stored, added)), inOrderOfTime)
	past := pastDeploys{isWhole: u.before.PrunedBefore == "", revisions: map[string][]string{}}
	for _, d := range all {
		found := past.add(d)
		known := d.classification
		d.classification = classification{
			Rollback:        cmp.Or(known.Rollback, found.Rollback),
			SettingsChanged: cmp.Or(known.SettingsChanged, found.SettingsChanged),
		}
		if d.classification != known && !slices.Contains(added, d) {
			u.tx.Exec(`
				UPDATE deploy SET rollback = ?, settings_changed = ?
				WHERE application = ? AND deployed_at = ? AND history_id = ?`,
				d.Rollback, d.SettingsChanged, u.key, d.DeployedAt, d.ID)
		}
	}
}

// inOrderOfTime puts a deploy without an entry last in its second, since it is seen only while it is the newest.
func inOrderOfTime(a, b *deploy) int {
	return cmp.Or(cmp.Compare(a.DeployedAt, b.DeployedAt), cmp.Compare(uint64(a.ID), uint64(b.ID)))
}

// pastDeploys are those before the one that is being judged.
type pastDeploys struct {
	last      *deploy
	nextID    int64
	isWhole   bool                // none is missing
	revisions map[string][]string // the digests of the settings with which each was deployed
}

func (p *pastDeploys) add(d *deploy) classification {
	followsLast := d.ID == p.nextID || d.ID == 0 || d.ID == noHistoryID && p.last != nil
	p.isWhole = p.isWhole && followsLast
	found := classification{Rollback: p.isRollback(d, followsLast)}
	switch {
	case p.last == nil && p.isWhole:
		found.SettingsChanged = new(false)
	case p.last != nil && followsLast && p.last.Digest != "" && d.Digest != "":
		found.SettingsChanged = new(p.last.Digest != d.Digest)
	}
	p.last = d
	if d.ID != noHistoryID {
		p.nextID = d.ID + 1
	}
	if !slices.Contains(p.revisions[d.Revision], d.Digest) {
		p.revisions[d.Revision] = append(p.revisions[d.Revision], d.Digest)
	}
	return found
}

// isRollback holds where this source and revision were deployed before, with something else in between.
func (p *pastDeploys) isRollback(d *deploy, followsLast bool) *bool {
	before := p.revisions[d.Revision]
	isRepeat := p.last != nil && p.last.Revision == d.Revision && p.last.Digest == d.Digest
	switch {
	case d.Revision == "": // local manifests
		return new(false)
	case len(before) > 0 && d.Digest == "":
		return nil
	case isRepeat && followsLast:
		return new(false)
	case !isRepeat && slices.Contains(before, d.Digest):
		return new(true)
	case p.isWhole && !slices.Contains(before, ""):
		return new(false)
	}
	return nil
}
