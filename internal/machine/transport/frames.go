package transport

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
)

// A marker is a line "NONCE hello", "NONCE begin JOB", "NONCE end JOB CODE" or "NONCE done".
type marker struct {
	word string
	job  int
	code int
}

// A frameReader splits a session's output at its markers.
type frameReader struct {
	lines  *bufio.Reader
	prefix []byte
}

func newFrameReader(r io.Reader, nonce string) *frameReader {
	return &frameReader{lines: bufio.NewReaderSize(r, 16<<10), prefix: []byte(nonce + " ")}
}

// next copies what precedes the next marker to text, without the marker's own leading newline.
func (f *frameReader) next(text *tail) (marker, error) {
	atLineStart := true
	heldNewline := false // it isn't text if a marker comes next
	for {
		line, err := f.lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return marker{}, err
		}
		whole := err == nil
		if whole {
			line = line[:len(line)-1]
		}
		if atLineStart && whole {
			if m, ok := f.markerIn(line); ok {
				return m, nil
			}
		}
		if heldNewline {
			_, _ = text.Write([]byte{'\n'})
		}
		_, _ = text.Write(line)
		atLineStart = whole
		heldNewline = whole
	}
}

func (f *frameReader) markerIn(line []byte) (marker, bool) {
	rest, hasNonce := bytes.CutPrefix(line, f.prefix)
	if !hasNonce {
		return marker{}, false
	}
	return parseMarker(string(rest))
}

func parseMarker(line string) (marker, bool) {
	words := strings.Fields(line)
	if len(words) == 0 {
		return marker{}, false
	}
	m := marker{word: words[0]}
	var numbers []*int
	switch m.word {
	case "hello", "feed", "noted", "done":
	case "begin":
		numbers = []*int{&m.job}
	case "end":
		numbers = []*int{&m.job, &m.code}
	default:
		return marker{}, false
	}
	if len(words) != 1+len(numbers) {
		return marker{}, false
	}
	for i, field := range numbers {
		number, err := strconv.Atoi(words[1+i])
		if err != nil {
			return marker{}, false
		}
		*field = number
	}
	return m, true
}
