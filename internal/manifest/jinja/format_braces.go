package jinja

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var fieldPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{|\}\}|\{(\w*)(![rs])?(?::([^{}]*))?\}|[{}]`)
})

var specPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(.?)([<>^=]))?([-+ ]?)(#?)(0?)(\d{0,9})([,_]?)(\.\d{1,9})?([sdxXobeEfFgG%]?)$`)
})

// braceFormat is str.format.
func braceFormat(c call) Value {
	text := c.text(c.subject)
	out := textBuilder{run: c.run}
	next := 0
	find := fieldPattern().FindStringSubmatch
	for match := find(text); match != nil; match = find(text) {
		before, after, _ := strings.Cut(text, match[0])
		text = after
		if match[0] == "{{" || match[0] == "}}" {
			out.add(before, match[0][:1])
			continue
		}
		if len(match[0]) == 1 {
			c.fail("format takes a field such as {}, {0}, {name} or {name:>5}, and {{ for a brace")
		}
		v := c.field(cmp.Or(match[1], strconv.Itoa(next)))
		if match[1] == "" {
			next++
		}
		switch match[2] {
		case "!r":
			v = Text(c.repr(v))
		case "!s":
			v = Text(c.str(v))
		}
		out.add(before, c.formatBySpec(v, match[3]))
	}
	out.add(text)
	return out.value()
}

func (c call) field(name string) Value {
	if index, err := strconv.Atoi(name); err == nil && index < len(c.positional) {
		return c.positional[index]
	}
	for _, k := range c.others {
		if k.name == name {
			return k.value
		}
	}
	return c.fail("the format needs a value for {%s}", name)
}

func (r *run) formatBySpec(v Value, spec string) string {
	if spec == "" {
		return r.str(v)
	}
	match := specPattern().FindStringSubmatch(spec)
	if match == nil {
		r.fail("state doesn't know the format %q", spec)
	}
	isZeroFilled := match[5] != ""
	f := format{
		fill: cmp.Or(match[1], match[5], " "), align: (match[2] + "\x00")[0], sign: strings.Trim(match[3], "-"),
		hasPrefix: match[4] != "", grouping: match[7], precision: precisionOf(match[8]), verb: (match[9] + "\x00")[0],
	}
	f.width, _ = strconv.Atoi(match[6])
	_, isInt := asInt(v)
	if isInt {
		f.verb = cmp.Or(f.verb, 'd')
	}
	text, isText := v.(Text)
	isWhole := strings.IndexByte("dxXob", f.verb) >= 0
	switch {
	case isText && match[3]+match[4]+match[7] == "" && f.align != '=' && (f.verb == 0 || f.verb == 's'):
		return r.formatText(string(text), f)
	case f.verb == 's', isWhole && f.precision >= 0, f.grouping != "" && (f.fill == "0" || isWhole && f.verb != 'd'):
		r.fail("state can't write a value of type %s in the format %q", v.typeName(), spec)
	case isZeroFilled:
		f.align = cmp.Or(f.align, '=')
	}
	f.align = cmp.Or(f.align, '>')
	return r.formatNumber(v, f)
}
