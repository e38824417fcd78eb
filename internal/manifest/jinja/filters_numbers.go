package jinja

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

func numberFilters() table {
	return table{
		"int(default?, base?)":       toInt,
		"float(default?)":            toFloat,
		"round(precision?, method?)": round,
		"pow(y)":                     func(c call) Value { return c.power(c.float(c.subject), c.float(c.given("y"))) },
		"filesizeformat(binary?)":    fileSize,
		"abs()": func(c call) Value {
			if math.Signbit(c.float(c.subject)) {
				return c.operate("*", c.subject, Int(-1))
			}
			return c.operate("*", c.subject, Int(1))
		},
	}
}

var floatPattern = sync.OnceValue(func() *regexp.Regexp {
	const digits = `\d+(_\d+)*`
	return regexp.MustCompile(`(?i)^[-+]?(inf|infinity|nan|(` + digits + `(\.(` + digits + `)?)?|\.` + digits + `)` +
		`(e[-+]?` + digits + `)?)$`)
})

func (r *run) numeral(text string) string {
	if strings.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf && unicode.IsDigit(c) }) {
		r.fail("state reads only the digits 0 to 9")
	}
	return strings.TrimFunc(text, isSpace)
}

// parseInt is Python's int(text, base).
func (r *run) parseInt(text string, base int) (Value, bool) {
	text = strings.ToLower(r.numeral(text))
	sign := text[:min(1, len(text)-len(strings.TrimLeft(text, "+-")))]
	digits := text[len(sign):]
	if prefix := map[int]string{2: "0b", 8: "0o", 16: "0x"}[base]; prefix != "" && strings.HasPrefix(digits, prefix) {
		digits = strings.TrimPrefix(digits[len(prefix):], "_")
	}
	if strings.Contains("_"+digits+"_", "__") || strings.ContainsAny(digits, "+-") {
		return nil, false
	}
	number, err := strconv.ParseInt(sign+strings.ReplaceAll(digits, "_", ""), base, 64)
	if errors.Is(err, strconv.ErrRange) {
		r.fail("%s is no whole number of 64 bits", text)
	}
	return Int(number), err == nil
}

// parseFloat is Python's float(value).
func (r *run) parseFloat(v Value) (float64, bool) {
	if _, isText := asString(v); !isText {
		return asFloat(v)
	}
	text := r.numeral(r.text(v))
	number, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return number, floatPattern().MatchString(text)
}

func toInt(c call) Value {
	base := c.intOr("base", 10)
	if base < 2 || base > 36 {
		c.fail("int takes a base from 2 to 36")
	}
	if _, isText := asString(c.subject); isText {
		if number, isWhole := c.parseInt(c.text(c.subject), base); isWhole {
			return number
		}
	}
	if number, isInt := asInt(c.subject); isInt {
		return Int(number)
	}
	if number, isNumber := c.parseFloat(c.subject); isNumber {
		return c.truncated(number)
	}
	return c.or("default", Int(0))
}

func toFloat(c call) Value {
	if number, isNumber := c.parseFloat(c.subject); isNumber {
		return Float(number)
	}
	return c.or("default", Float(0))
}

func round(c call) Value {
	const mostDigits = 18
	number, precision := c.float(c.subject), c.intOr("precision", 0)
	if precision < -mostDigits || precision > mostDigits || math.IsInf(number, 0) || math.IsNaN(number) {
		c.fail("round takes a finite number, and a precision from -18 to 18")
	}
	if method := c.oneOf("method", "common", "ceil", "floor"); method != "common" {
		scale := c.operate("**", Int(10), Int(precision))
		scaled := c.operate("*", c.subject, scale)
		if fraction, isFloat := scaled.(Float); isFloat && method == "ceil" {
			scaled = c.truncated(math.Ceil(float64(fraction)))
		} else if isFloat {
			scaled = c.truncated(math.Floor(float64(fraction)))
		}
		return c.operate("/", scaled, scale)
	}
	if whole, isInt := asInt(c.subject); isInt {
		rounded, _ := c.parseInt(roundHalfEven(new(big.Rat).SetInt64(whole), precision).FloatString(0), 10)
		return rounded
	}
	rounded, _ := roundHalfEven(new(big.Rat).SetFloat64(number), precision).Float64()
	return Float(math.Copysign(rounded, number))
}

func roundHalfEven(exact *big.Rat, precision int) *big.Rat {
	unit, _ := new(big.Rat).SetString(fmt.Sprintf("1e%d", -precision))
	exact.Quo(exact, unit).Add(exact, big.NewRat(1, 2))
	units := new(big.Int).Div(exact.Num(), exact.Denom())
	if exact.IsInt() && units.Bit(0) == 1 {
		units.Sub(units, big.NewInt(1))
	}
	return exact.SetInt(units).Mul(exact, unit)
}

func fileSize(c call) Value {
	size, isNumber := c.parseFloat(c.subject)
	base, letters, suffix := 1000.0, "kMGTPE", "B"
	if c.flag("binary") {
		base, letters, suffix = 1024, "KMGTPE", "iB"
	}
	switch whole := c.truncated(size); {
	case !isNumber:
		return c.wrongType(c.subject, "a number")
	case size == 1:
		return Text("1 Byte")
	case size < base:
		return Text(fmt.Sprint(whole, " Bytes"))
	}
	step, unit := 0, base*base
	for ; size >= unit; step++ {
		unit *= base
	}
	return Text(fmt.Sprintf("%.1f %c%s", base*size/unit, letters[step], suffix))
}
