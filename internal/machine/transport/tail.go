package transport

// A tail keeps the last bytes written to it.
type tail struct {
	keep    int
	bytes   []byte
	dropped bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.bytes = append(t.bytes, p...)
	if len(t.bytes) > 2*t.keep {
		t.trim()
	}
	return len(p), nil
}

func (t *tail) trim() {
	if extra := len(t.bytes) - t.keep; extra > 0 {
		copy(t.bytes, t.bytes[extra:])
		t.bytes = t.bytes[:t.keep]
		t.dropped = true
	}
}

func (t *tail) result(code int) Result {
	t.trim()
	return Result{Code: code, Output: string(t.bytes), Cut: t.dropped}
}
