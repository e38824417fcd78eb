package queries

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/suggest"
)

// Bind gives each parameter its value: the given one, read as its type, or its default.
func (q Query) Bind(given map[string]string, now time.Time) (map[string]db.Value, error) {
	if q.broken != nil {
		return nil, q.broken
	}
	values, names := map[string]db.Value{}, []string{}
	for _, p := range q.Parameters {
		names = append(names, p.Name)
		text, ok := given[p.Name]
		if !ok && p.Default != nil {
			text, ok = *p.Default, true
		}
		var err error
		if values[p.Name] = (db.Value{Kind: db.Null}); ok {
			values[p.Name], err = p.read(text, now)
		}
		if err != nil {
			return nil, fmt.Errorf("parameter %s: %w", p.Name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case slices.Contains(names, name):
		case len(names) == 0: // ad-hoc SQL, or a file without a header
			values[name] = infer(given[name])
		default:
			return nil, fmt.Errorf("%s has no parameter %q, only %s%s", q.Name, name, strings.Join(names, ", "), suggest.Hint(name, names))
		}
	}
	for _, p := range q.Parameters {
		if p.Required && values[p.Name].Kind == db.Null {
			return nil, fmt.Errorf("%s needs the parameter %s, as in -p %[2]s=VALUE: %s", q.Name, p.Name, p.Description)
		}
	}
	return values, q.checkWindow(values, given, now)
}

// checkWindow refuses a window that is empty by mistake. One day at both ends means that day.
func (q Query) checkWindow(values map[string]db.Value, given map[string]string, now time.Time) error {
	since, until := string(values["since"].Bytes), string(values["until"].Bytes)
	if since == "" || until == "" || !slices.ContainsFunc(q.Parameters, func(p Parameter) bool { return p.Name == "until" && p.Type == "time" }) {
		return nil
	}
	day, _ := ParseTime(given["until"], now)
	if since == until && day.Format(time.TimeOnly) == "00:00:00" && !strings.Contains(given["until"], ":") {
		values["until"] = db.Value{Kind: db.Text, Bytes: []byte(day.AddDate(0, 0, 1).Add(-time.Second).UTC().Format(time.RFC3339))}
	} else if _, bounded := given["until"]; bounded && since > until {
		return fmt.Errorf("since (%s) is after until (%s): give an earlier since", since, until)
	}
	return nil
}

// infer takes text for a number only if that is exactly how the number is written, so 007 and 1.10 stay text.
func infer(text string) db.Value {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(number, 10) == text {
		return db.Value{Kind: db.Integer, Int: number}
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") && strconv.FormatFloat(number, 'f', -1, 64) == text {
		return db.Value{Kind: db.Real, Float: number}
	}
	return db.Value{Kind: db.Text, Bytes: []byte(text)}
}

func (p Parameter) read(text string, now time.Time) (value db.Value, err error) {
	switch p.Type {
	case "int":
		value.Kind = db.Integer
		if value.Int, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64); err != nil {
			err = fmt.Errorf("%q is not a whole number", text)
		}
	case "real":
		value.Kind = db.Real
		if value.Float, err = strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil {
			err = fmt.Errorf("%q is not a number", text)
		}
	case "time":
		var at time.Time
		at, err = ParseTime(text, now)
		value = db.Value{Kind: db.Text, Bytes: []byte(at.UTC().Format(time.RFC3339))}
	default:
		value = db.Value{Kind: db.Text, Bytes: []byte(text)}
		if p.choices != nil && !slices.Contains(p.choices, text) {
			err = fmt.Errorf("%q is not one of %s", text, strings.Join(p.choices, ", "))
		}
	}
	return value, err
}

// ParseTime reads now, today, yesterday, a time ago such as 24h or 7d, a date, or a date and time
// with a space or a T. Without a zone it is in now's.
func ParseTime(text string, now time.Time) (time.Time, error) {
	spelt := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	if at, ok := map[string]time.Time{"NOW": now, "TODAY": today, "YESTERDAY": today.AddDate(0, 0, -1)}[spelt]; ok {
		return at, nil
	}
	if ago, ok := parseAgo(strings.ToLower(spelt)); ok && !strings.Contains(text, "M") && spelt != "0" { // 6M may mean months
		return now.Add(-ago), nil
	}
	if len(spelt) > len(time.DateOnly) && spelt[len(time.DateOnly)] == ' ' {
		spelt = spelt[:len(time.DateOnly)] + "T" + spelt[len(time.DateOnly)+1:]
	}
	spelt = strings.NewReplacer(" ", "", "UTC", "Z", "GMT", "Z").Replace(spelt)
	for _, clock := range []string{"", "T15:04:05", "T15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if at, err := time.ParseInLocation(time.DateOnly+clock+zone, spelt, now.Location()); err == nil {
				return at, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: give 24h, 7d, 2026-01-05, 2026-01-05 10:00 or 2026-01-05T10:00:00Z", text)
}

// parseAgo adds years, weeks and days to Go's durations.
func parseAgo(text string) (time.Duration, bool) {
	text = strings.ReplaceAll(strings.TrimPrefix(strings.TrimSuffix(text, " ago"), "-"), " ", "")
	var total time.Duration
	whole := text
	for i, unit := range []string{"y", "w", "d"} {
		if digits, rest, found := strings.Cut(text, unit); found {
			count, err := strconv.ParseFloat(digits, 64)
			days := count * []float64{365, 7, 1}[i]
			if err != nil || !(days >= 0 && days <= 36500) {
				return 0, false
			}
			total, text = total+time.Duration(days*float64(24*time.Hour)), rest
		}
	}
	rest, err := time.ParseDuration(text)
	return total + rest, whole != "" && (text == "" || err == nil && rest >= 0)
}
