package jinja

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// A format says how to write one value, for % and for str.format.
type format struct {
	fill      string
	align     byte   // <, > or ^; = puts the fill after the sign; 0 is as suits the type
	sign      string // for a number that isn't negative
	hasPrefix bool   // such as 0x
	width     int
	grouping  string
	precision int // -1 for none
	verb      byte
}

var percentPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%(?:\(([^()]*)\))?([-+ #0]*)(\d{0,9})(\.\d{0,9})?(?s:(.?))`)
})

func (r *run) percentFormat(text string, given Value) Value {
	values, isTuple := given.(tuple)
	if !isTuple {
		values = tuple{r.defined(given)}
	}
	out := textBuilder{run: r}
	find := percentPattern().FindStringSubmatch
	for match := find(text); match != nil; match = find(text) {
		before, after, _ := strings.Cut(text, match[0])
		text = after
		switch {
		case match[0] == "%%":
			out.add(before, "%")
		case strings.HasPrefix(match[0], "%("):
			out.add(before, r.percent(r.named(r.mapping(given), match[1]), match))
			values = nil
		case len(values) == 0:
			r.fail("the format has more places than there are values")
		default:
			out.add(before, r.percent(values[0], match))
			values = values[1:]
		}
	}
	if _, isMapping := given.(*Mapping); len(values) > 0 && !isMapping {
		r.fail("the format has fewer places than there are values")
	}
	out.add(text)
	return out.value()
}

func (r *run) named(m *Mapping, name string) Value {
	if v := r.member(m, Text(name)); v != nil {
		return v
	}
	return r.fail("the format needs a value for %s", name)
}

func precisionOf(written string) int {
	if written == "" {
		return -1
	}
	precision, _ := strconv.Atoi(written[1:])
	return precision
}

func (r *run) percent(v Value, match []string) string {
	flags, verb := match[2], match[5]
	f := format{fill: " ", align: '>', hasPrefix: strings.Contains(flags, "#"), precision: precisionOf(match[4])}
	f.width, _ = strconv.Atoi(match[3])
	if !strings.ContainsAny(verb, "srdiuxXoeEfFgG") {
		r.fail("state doesn't know the format %s", match[0])
	}
	for _, sign := range []string{" ", "+"} {
		if strings.Contains(flags, sign) {
			f.sign = sign
		}
	}
	if strings.Contains(flags, "-") {
		f.align = '<'
	} else if strings.Contains(flags, "0") && verb != "s" && verb != "r" {
		f.fill, f.align = "0", '='
	}
	f.verb = verb[0]
	switch number, isFloat := v.(Float); {
	case verb == "s":
		return r.formatText(r.str(v), f)
	case verb == "r":
		return r.formatText(r.repr(v), f)
	case !strings.ContainsAny(verb, "diu"):
	case isFloat:
		v, f.verb = r.truncated(float64(number)), 'd'
	default:
		f.verb = 'd'
	}
	return r.formatNumber(v, f)
}

func (r *run) formatText(text string, f format) string {
	if f.width > 0 || f.precision >= 0 {
		r.withoutSecret(text)
	}
	if f.precision >= 0 && f.precision < utf8.RuneCountInString(text) {
		text = string([]rune(text)[:f.precision])
	}
	return r.pad(text, f.width, f.fill, f.align)
}

func (r *run) formatNumber(v Value, f format) string {
	r.allowText(float64(f.precision))
	var digits, prefix string
	if base := map[byte]int{'d': 10, 'x': 16, 'X': 16, 'o': 8, 'b': 2}[f.verb]; base != 0 {
		digits = strings.TrimPrefix(strconv.FormatInt(int64(r.int(v)), base), "-")
		digits = r.pad(digits, f.precision, "0", '>')
		if f.hasPrefix && base != 10 {
			prefix = "0" + string(f.verb)
		}
	} else {
		digits = r.floatDigits(math.Abs(r.float(v)), f)
	}
	if f.verb >= 'A' && f.verb <= 'Z' {
		digits = strings.ToUpper(digits)
	}
	if f.grouping != "" {
		digits = grouped(digits, f.grouping)
	}
	sign := f.sign
	if math.Signbit(r.float(v)) {
		sign = "-"
	}
	if f.align == '=' {
		return sign + prefix + r.pad(digits, f.width-len(sign+prefix), f.fill, '>')
	}
	return r.pad(sign+prefix+digits, f.width, f.fill, f.align)
}

func (r *run) floatDigits(size float64, f format) string {
	if f.hasPrefix || math.IsInf(size, 0) || math.IsNaN(size) || f.verb == 0 && f.precision >= 0 {
		r.fail("state can't write %s in that format", spellFloat(size))
	}
	precision := f.precision
	if precision < 0 {
		precision = 6
	}
	switch f.verb {
	case 0:
		return spellFloat(size)
	case '%':
		return strconv.FormatFloat(size*100, 'f', precision, 64) + "%"
	case 'e', 'E':
		return strconv.FormatFloat(size, 'e', precision, 64)
	case 'f', 'F':
		return strconv.FormatFloat(size, 'f', precision, 64)
	}
	return generalDigits(size, max(precision, 1))
}

// generalDigits is C's %g.
func generalDigits(size float64, precision int) string {
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(size, 'e', precision-1, 64), "e")
	suffix := "e" + exponent
	if power, _ := strconv.Atoi(exponent); power >= -4 && power < precision {
		digits, suffix = strconv.FormatFloat(size, 'f', precision-1-power, 64), ""
	}
	if strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits + suffix
}

func grouped(digits, separator string) string {
	for at := len(digits) - len(strings.TrimLeft(digits, "0123456789")) - 3; at > 0; at -= 3 {
		digits = digits[:at] + separator + digits[at:]
	}
	return digits
}
