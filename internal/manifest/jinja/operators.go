package jinja

import (
	"math"
	"math/big"
	"slices"
)

func (r *run) operate(operator string, a, b Value) Value {
	x, isIntA := asInt(r.defined(a))
	y, isIntB := asInt(b)
	_, isNumberA := asFloat(a)
	_, isNumberB := asFloat(b)
	text, isText := a.(Text)
	switch {
	case operator == "~":
		return r.newText(r.str(a) + r.str(b))
	case isIntA && isIntB:
		return r.operateOnInts(operator, x, y)
	case isNumberA && isNumberB:
		return r.operateOnFloats(operator, r.float(a), r.float(b))
	case operator == "%" && isText:
		return r.percentFormat(r.text(text), b)
	case operator == "+":
		return r.add(a, r.defined(b))
	case operator == "*" && isIntA:
		return r.repeated(b, int(x))
	case operator == "*" && isIntB:
		return r.repeated(a, int(y))
	}
	return r.cannot(operator, a, b)
}

func (r *run) cannot(operator string, a, b Value) Value {
	return r.fail("%s doesn't work on the types %s and %s", operator, r.defined(a).typeName(), r.defined(b).typeName())
}

func (r *run) add(a, b Value) Value {
	if a.typeName() == b.typeName() {
		switch a := a.(type) {
		case Text:
			return r.newText(string(a + b.(Text)))
		case *list:
			return r.newList(slices.Concat(a.items, b.(*list).items))
		case tuple:
			return r.newTuple(slices.Concat(a, b.(tuple)))
		}
	}
	return r.cannot("+", a, b)
}

func (r *run) repeated(v Value, times int) Value {
	items, _ := asSequence(v)
	r.allowItems(float64(len(items)) * float64(times))
	items = slices.Repeat(items, max(0, min(times, longestList)))
	switch v := v.(type) {
	case Text:
		return r.newText(r.repeat(string(v), times))
	case *list:
		return r.newList(items)
	case tuple:
		return r.newTuple(items)
	}
	return r.cannot("*", v, Int(times))
}

func (r *run) operateOnInts(operator string, a, b int64) Value {
	x, y := big.NewInt(a), big.NewInt(b)
	switch {
	case operator == "+":
		x.Add(x, y)
	case operator == "-":
		x.Sub(x, y)
	case operator == "*":
		x.Mul(x, y)
	case operator == "**" && b < 0:
		return r.operateOnFloats(operator, float64(a), float64(b))
	case operator == "**":
		const enough = 64 // to pass the end with any base but -1, 0 and 1
		x.Exp(x, big.NewInt(min(b, enough+b%2)), nil)
	case b == 0:
		r.fail("division by zero")
	case operator == "/":
		quotient, _ := new(big.Rat).SetFrac(x, y).Float64()
		return Float(math.Copysign(quotient, float64(a)/float64(b)))
	default:
		return r.divided(operator, a, b)
	}
	if !x.IsInt64() {
		r.fail("the result is no whole number of 64 bits")
	}
	return Int(x.Int64())
}

// divided rounds down, where Go rounds towards zero.
func (r *run) divided(operator string, a, b int64) Value {
	quotient, remainder := a/b, a%b
	if remainder != 0 && (remainder < 0) != (b < 0) {
		quotient--
		remainder += b
	}
	if operator == "%" {
		return Int(remainder)
	}
	if b == -1 {
		return r.operateOnInts("*", a, b)
	}
	return Int(quotient)
}

func (r *run) operateOnFloats(operator string, a, b float64) Value {
	switch {
	case operator == "+":
		return Float(a + b)
	case operator == "-":
		return Float(a - b)
	case operator == "*":
		return Float(a * b)
	case operator == "**":
		return r.power(a, b)
	case b == 0:
		return r.fail("division by zero")
	case operator == "/":
		return Float(a / b)
	}
	remainder := math.Mod(a, b)
	quotient := (a - remainder) / b
	if remainder != 0 && (remainder < 0) != (b < 0) {
		quotient--
		remainder += b
	}
	if operator == "%" {
		return Float(math.Copysign(remainder, b))
	}
	whole := math.Floor(quotient)
	if quotient-whole > 0.5 { // the division fell just short
		whole++
	}
	return Float(math.Copysign(whole, a/b))
}

// power takes only the cases that can be rounded exactly, since Go's math.Pow and C's differ in the last digit.
func (r *run) power(base, exponent float64) Value {
	const largest, bits = 1100, 53
	isFinite := !math.IsInf(base, 0) && !math.IsNaN(base)
	switch {
	case exponent == 0.5 && base >= 0:
		return Float(math.Abs(math.Sqrt(base)))
	case !isFinite || exponent != math.Trunc(exponent) || math.Abs(exponent) > largest || base == 0 && exponent < 0:
		r.fail("%s can't be raised to %s: the exponent must be whole, or 0.5", spellFloat(base), spellFloat(exponent))
	}
	times := int(math.Abs(exponent))
	exact := new(big.Float).SetPrec(uint(bits * (times + 4))).SetInt64(1)
	for range times {
		exact.Mul(exact, big.NewFloat(base))
	}
	if exponent < 0 {
		exact.Quo(big.NewFloat(1), exact)
	}
	result, _ := exact.Float64()
	if math.IsInf(result, 0) {
		r.fail("the result is too large")
	}
	return Float(result)
}
