package resource

import "strings"

// InWords names one of the spec's parts for a reader. A part's key may go by a pattern, and this never does.
func (s Spec) InWords(part Part) string {
	switch fields := s.Fields.(type) {
	case *Line:
		return fields.claimOn(fields.Line).String()
	case *Cron:
		return strings.TrimSuffix("cron entry "+fields.Name+" of "+fields.User, " of ")
	}
	return part.Key()
}

// RemovalsInWords says what became of the things that a script has removed without a failure. It leaves out those that
// weren't there.
func (s Spec) RemovalsInWords(things []Thing, notes Notes) (phrases []string) {
	for _, thing := range things {
		before, wasSeen := notes.Before[thing.Key()]
		wasAway := wasSeen && !before.There && (before.Place == "" || before.Place == thing.Place)
		switch {
		case notes.Unchanged, wasAway:
		case thing.Kind == UserClaim:
			phrases = append(phrases, "locked and expired the "+s.InWords(thing.Part))
		default:
			phrases = append(phrases, "removed the "+s.InWords(thing.Part))
		}
	}
	return phrases
}

// ConflictsInWords names the packages of allow_remove that an apply has removed.
func (s Spec) ConflictsInWords(notes Notes) (phrases []string) {
	p, isPackage := s.Fields.(*Package)
	if !isPackage {
		return nil
	}
	for _, name := range p.AllowRemove {
		key := conflict(name).Key()
		before := notes.Before[key]
		if after, wasSeen := notes.After[key]; before.There && wasSeen && after != before {
			phrases = append(phrases, "removed the conflicting package "+name)
		}
	}
	return phrases
}
