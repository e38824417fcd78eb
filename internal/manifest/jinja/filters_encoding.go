package jinja

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

func encodingFilters() table {
	return table{
		"b64encode(; urlsafe?)": func(c call) Value {
			return c.newText(c.base64().EncodeToString([]byte(c.anyText(c.subject))))
		},
		"b64decode(; urlsafe?)": func(c call) Value {
			decoded, err := c.base64().DecodeString(c.text(c.subject))
			return c.decoded(string(decoded), err)
		},
		"hash(hashtype?)": func(c call) Value {
			return c.digest(c.oneOf("hashtype", "sha1", "md5", "sha224", "sha256", "sha384", "sha512"))
		},
		"sha1|checksum()":  func(c call) Value { return c.digest("sha1") },
		"md5()":            func(c call) Value { return c.digest("md5") },
		"urlencode()":      encodeURL,
		"urldecode()":      func(c call) Value { return c.decoded(url.QueryUnescape(c.text(c.subject))) },
		"urlsplit(query?)": splitURL,
	}
}

func (c call) base64() *base64.Encoding {
	if c.flag("urlsafe") {
		return base64.URLEncoding
	}
	return base64.StdEncoding
}

func (c call) decoded(text string, err error) Value {
	if err != nil || !utf8.ValidString(text) {
		c.fail("%s can't read that, or it doesn't stand for text in UTF-8", c.builtin.name)
	}
	return c.newText(text)
}

func (c call) digest(algorithm string) Value {
	hasher := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New,
		"sha384": sha512.New384, "sha512": sha512.New,
	}[algorithm]()
	hasher.Write([]byte(c.anyText(c.subject)))
	return Text(hex.EncodeToString(hasher.Sum(nil)))
}

func encodeURL(c call) Value {
	pairs, isSequence := asSequence(c.subject)
	if m, isMapping := c.subject.(*Mapping); isMapping {
		pairs = c.pairs(m)
	} else if !isSequence {
		return c.newText(strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(c.anyText(c.subject))))
	}
	return c.join(c.each(pairs, func(item Value) Value {
		pair := c.items(item)
		if len(pair) != 2 {
			c.fail("urlencode takes text, a mapping or a list of pairs")
		}
		return c.newText(url.QueryEscape(c.anyText(pair[0])) + "=" + url.QueryEscape(c.anyText(pair[1])))
	}).items, "&")
}

var urlPattern = sync.OnceValue(func() *regexp.Regexp {
	const login, host = `(?:([^/?#:]*)(:[^/?#]*)?(@))?`, `(\[[\da-fA-F:.]+\]|[^/?#:\[\]%]*)(?::(\d{0,5}))?`
	return regexp.MustCompile(`^(?:([a-zA-Z][-+.a-zA-Z\d]*):)?(?://(` + login + host + `)([/?#].*)?|(/?(?:[^/].*)?))$`)
})

func splitURL(c call) Value {
	text := c.text(c.subject)
	match := urlPattern().FindStringSubmatch(text)
	if match == nil || strings.ContainsAny(text, "\t\r\n") || strings.TrimSpace(text) != text {
		c.fail("urlsplit can't read %q", text)
	}
	rest, fragment, _ := strings.Cut(match[8]+match[9], "#")
	path, query, _ := strings.Cut(rest, "?")
	port, _ := strconv.Atoi(match[7])
	parts := c.newMapping()
	for _, part := range []struct {
		name    string
		value   Value
		isThere bool
	}{
		{"fragment", Text(fragment), true},
		{"hostname", Text(strings.ToLower(strings.Trim(match[6], "[]"))), match[6] != ""},
		{"netloc", Text(match[2]), true},
		{"password", Text(strings.TrimPrefix(match[4], ":")), match[4] != ""},
		{"path", Text(path), true},
		{"port", Int(port), match[7] != ""},
		{"query", Text(query), true},
		{"scheme", Text(strings.ToLower(match[1])), true},
		{"username", Text(match[3]), match[5] != ""},
	} {
		if !part.isThere {
			part.value = None
		}
		parts.Set(part.name, part.value)
	}
	if !c.flag("query") {
		return parts
	}
	if part := c.member(parts, c.given("query")); part != nil {
		return part
	}
	return c.fail("a URL has no part %s", c.repr(c.given("query")))
}
