package jinja

import "strings"

// An object has attributes of its own. A missing one is nil.
type object interface {
	attribute(r *run, name string) Value
}

func (n namespace) attribute(_ *run, name string) Value { return n[name] }

func (g group) attribute(_ *run, name string) Value {
	return map[string]Value{"grouper": g[0], "list": g[1]}[name]
}

// access is a.b or a[b], which differ only in whether an attribute or an item is looked for first. It is nil if there
// is neither.
func (r *run) access(of, key Value, isDotted bool) Value {
	if r.isUndefined(of) {
		return of
	}
	name, isName := asString(r.defined(key))
	if isDotted {
		if v := r.attribute(of, name); v != nil {
			return v
		}
	}
	if v := r.item(of, key); v != nil || isDotted || !isName {
		return v
	}
	return r.attribute(of, name)
}

func (r *run) attribute(of Value, name string) Value {
	var methods builtins
	switch of := of.(type) {
	case object:
		return of.attribute(r, name)
	case Text:
		methods = textMethods()
	case *list:
		methods = listMethods()
	case tuple:
		methods = tupleMethods()
	case *Mapping:
		methods = mappingMethods()
	}
	method := methods[name]
	if method == nil {
		return nil
	}
	return function(func(positional []Value, named []keyword) Value { return method.call(r, of, positional, named) })
}

func (r *run) item(of, key Value) Value {
	if m, isMapping := of.(*Mapping); isMapping && identityOf(key) != nil {
		return r.member(m, key)
	}
	index, isInt := asInt(key)
	items, isSequence := asSequence(of)
	if _, isText := asString(of); isText && isInt {
		items, isSequence = r.rawItems(of), true
	}
	if index < 0 {
		index += int64(len(items))
	}
	if !isInt || !isSequence || index < 0 || index >= int64(len(items)) {
		return nil
	}
	return items[index]
}

// follow reads an attribute as filters name it: a.0.b, or a number.
func (r *run) follow(v, path Value) Value {
	keys := []Value{path}
	if text, isText := path.(Text); isText {
		keys = r.newTexts(strings.Split(string(text), ".")).items
	}
	for _, key := range keys {
		if text, isText := key.(Text); isText && text != "" && strings.Trim(string(text), "0123456789") == "" {
			key, _ = r.parseInt(string(text), 10)
		}
		if v = r.access(v, key, false); v == nil {
			return r.undefined("an item has no attribute %s", r.str(path))
		}
	}
	return v
}

func (r *run) slice(of, start, stop, step Value) Value {
	switch of.(type) {
	case Text:
		characters := []rune(r.text(of))
		return r.newText(string(sliceOf(r, characters, start, stop, step)))
	case *list:
		return r.newList(sliceOf(r, r.rawItems(of), start, stop, step))
	case tuple:
		return r.newTuple(sliceOf(r, r.rawItems(of), start, stop, step))
	}
	return r.wrongType(of, "text or a list")
}

func sliceOf[T any](r *run, items []T, start, stop, step Value) (taken []T) {
	stride := 1
	if step != None {
		stride = max(-longestText, min(r.int(step), longestText))
	}
	if stride == 0 {
		r.fail("the step of a slice can't be 0")
	}
	first, last := 0, len(items)
	if stride < 0 {
		first, last = -1, len(items)-1
	}
	bound := func(v Value, byDefault int) int {
		if v == None {
			return byDefault
		}
		at := r.int(v)
		if at < 0 {
			at += len(items)
		}
		return max(first, min(at, last))
	}
	if stride > 0 {
		for i, end := bound(start, first), bound(stop, last); i < end; i += stride {
			taken = append(taken, items[i])
		}
		return taken
	}
	for i, end := bound(start, last), bound(stop, first); i > end; i += stride {
		taken = append(taken, items[i])
	}
	return taken
}
