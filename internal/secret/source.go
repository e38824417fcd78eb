package secret

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	defaultTimeout = 30 * time.Second
	maxBytes       = 1 << 20
)

// A Source is where the manifest says that a secret comes from.
type Source struct {
	Command string        `json:"command,omitempty" doc:"A command that prints it, run in the manifest's folder."`
	File    string        `json:"file,omitempty" doc:"A file that holds it."`
	Timeout time.Duration `json:"timeout,omitempty" doc:"How long that may take; by default 30s."`
	Dir     string        `json:"dir"`
}

// ErrUnreadable is in the error of a source that gave no value.
var ErrUnreadable = errors.New("can't be read")

// sources reads each secret once, when it is first needed. A nil one has none.
type sources struct {
	find func() map[string]Source

	mutex    sync.Mutex // guards the rest
	declared map[string]Source
	reads    map[string]func() (string, error)
	values   []string // also those from before Renew, which must still be masked
}

// WithSources adds the secrets that find declares. It is called when a secret is first missed.
func (v Values) WithSources(find func() map[string]Source) Values {
	v.sources = &sources{find: find}
	return v
}

// Fresh returns the secrets for another round, in which each source is read again.
func (v Values) Fresh() Values {
	if v.sources == nil {
		return v
	}
	return v.WithSources(v.sources.find)
}

// Renew is Fresh for those who share these very secrets.
func (v Values) Renew() {
	if s := v.sources; s != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.declared = nil
		s.reads = nil
	}
}

func (s *sources) has(name string) bool {
	if s == nil {
		return false
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, isDeclared := s.sourceOf(name)
	return isDeclared
}

func (s *sources) sourceOf(name string) (Source, bool) {
	if s.declared == nil {
		s.declared = s.find()
		s.reads = map[string]func() (string, error){}
	}
	source, isDeclared := s.declared[name]
	return source, isDeclared
}

func (s *sources) known() []string {
	if s == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.values)
}

func (s *sources) read(name string) (string, error) {
	s.mutex.Lock()
	source, _ := s.sourceOf(name)
	if s.reads[name] == nil {
		s.reads[name] = sync.OnceValues(source.read)
	}
	read := s.reads[name]
	s.mutex.Unlock()

	value, err := read()
	if err != nil {
		return "", fmt.Errorf("secret %s %w: %w", name, ErrUnreadable, err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !slices.Contains(s.values, value) {
		s.values = append(s.values, value)
	}
	return value, nil
}

// read drops the line ends after the value, as a shell's $(…) does. Its error never quotes what was read.
func (s Source) read() (string, error) {
	timeout := cmp.Or(s.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	fetch := s.run
	if s.File != "" {
		fetch = s.readFile
	}
	content, err := fetch(ctx)
	value := strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("no answer in %v", timeout)
	case len(content) > maxBytes:
		return "", errors.New("it passes the limit of 1 MiB")
	case err != nil:
		return "", err
	case value == "":
		return "", errors.New("it is empty")
	case bytes.IndexByte(content, 0) >= 0:
		return "", errors.New("it holds a NUL, so it is binary or UTF-16")
	}
	return value, nil
}

// run gives the command no terminal, so that it fails under a person as it would under cron.
func (s Source) run(ctx context.Context) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", s.Command)
	cmd.Dir = s.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // it may have started an agent, which keeps its stdout open
	var output boundedBuffer
	cmd.Stdout = &output
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return output.bytes, fmt.Errorf("its command ended with %w", err)
	}
	return output.bytes, nil
}

type boundedBuffer struct{ bytes []byte }

func (b *boundedBuffer) Write(more []byte) (int, error) {
	if len(b.bytes) > maxBytes {
		return 0, io.ErrShortBuffer
	}
	b.bytes = append(b.bytes, more...)
	return len(more), nil
}

// readFile leaves a read that hangs behind, as on a FIFO without a writer.
func (s Source) readFile(ctx context.Context) ([]byte, error) {
	var content []byte
	done := make(chan error, 1)
	go func() {
		file, err := os.Open(s.File)
		if err == nil {
			defer file.Close()
			content, err = io.ReadAll(io.LimitReader(file, maxBytes+1))
		}
		done <- err
	}()
	select {
	case err := <-done:
		return content, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
