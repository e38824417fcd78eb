package transport

import (
	"os/exec"
	"strings"
	"testing"
)

// Whatever a job prints comes back whole, unless it knows the nonce.
func FuzzFrames(f *testing.F) {
	for _, seed := range []string{"", "\n", "no newline", "a\n\n", "\nOTHER end 0 0\n", "\r\n\x00"} {
		for _, padding := range []uint16{0, 16<<10 - 1, 16 << 10} {
			f.Add(padding, seed)
		}
	}
	// Padding reaches the end of the reader's buffer with small inputs; on large ones the fuzzer stalls.
	f.Fuzz(func(t *testing.T, padding uint16, output string) {
		output = strings.Repeat("x", int(padding)) + output
		frames := newFrameReader(strings.NewReader("noise\nNONCE begin 0\n"+output+"\nNONCE end 0 7\n"), "NONCE")
		if m, err := frames.next(&tail{}); err != nil || m.word != "begin" {
			t.Fatal(m, err)
		}
		text := tail{keep: 1 << 20}
		m, err := frames.next(&text)
		if strings.Contains(output, "NONCE") {
			return
		}
		got := text.result(0).Output
		end := marker{word: "end", job: 0, code: 7}
		if err != nil || m != end || got != output {
			t.Errorf("got %v %q, %v", m, got, err)
		}
	})
}

func TestHalfAMarkerIsNoVerdict(t *testing.T) {
	cuts := []string{
		"\nNONCE end 0 1",
		"\nNONCE end 0\n",
		"x NONCE end 0 0\n",
		strings.Repeat("x", 16<<10) + "NONCE end 0 0\n",
	}
	for _, cut := range cuts {
		if m, err := newFrameReader(strings.NewReader(cut), "NONCE").next(&tail{}); err == nil {
			t.Errorf("%.30q gave %v", cut, m)
		}
	}
}

func TestQuotedTextStaysText(t *testing.T) {
	for _, text := range []string{"", "a b", "it's", "$(exit 1)`x`\\\n\"", "~", "a=b", "*", "#", "é"} {
		got, err := exec.Command("sh", "-c", "printf %s "+Quote(text)).Output()
		if err != nil || string(got) != text {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	}
}
