package manifest

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"lukechampine.com/blake3"
)

// An Input is a file that the manifest was read from, or would have been.
type Input struct {
	Path  string
	Stamp string // its size, inode and times; empty where they can't vouch for the content
	Hash  string // empty if it could not be read
}

func hashHex(data []byte) string {
	sum := blake3.Sum256(data)
	return hex.EncodeToString(sum[:])
}

type fileStatus struct {
	stamp   string
	size    int64
	regular bool
	changed time.Time
}

func statInput(path string) (fileStatus, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return fileStatus{}, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return fileStatus{
		stamp:   fmt.Sprint(stat.Size, stat.Ino, stat.Mtim.Nano(), stat.Ctim.Nano()),
		size:    stat.Size,
		regular: stat.Mode&unix.S_IFMT == unix.S_IFREG,
		changed: time.Unix(stat.Ctim.Unix()),
	}, nil
}

// settledStamp waits out the tick of the file system's clock in which the file last changed. Any
// edit after that moves its ctime, so the stamp vouches for whatever is read next.
func (s fileStatus) settledStamp() string {
	tick := 12 * time.Millisecond
	if s.changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	wait := time.Until(s.changed.Add(tick))
	if wait > tick || !s.regular { // another machine's clock, or a pipe
		return ""
	}
	time.Sleep(wait)
	return s.stamp
}

var errTooLarge = errors.New("too large")

func readInput(path string, limit int64) (Input, []byte, error) {
	input := Input{Path: path}
	status, err := statInput(path)
	if err != nil {
		return input, nil, err
	}
	if status.size > limit {
		return input, nil, errTooLarge
	}
	stamp := status.settledStamp()
	file, err := os.Open(path)
	if err != nil {
		return input, nil, err
	}
	defer file.Close()
	whole := bytes.NewBuffer(make([]byte, 0, status.size+bytes.MinRead))
	if _, err := whole.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return input, nil, err
	}
	data := whole.Bytes()
	if int64(len(data)) > limit {
		return input, nil, errTooLarge
	}
	return Input{Path: path, Stamp: stamp, Hash: hashHex(data)}, data, nil
}

const folderMark = "folder "

// folderInput stands for the names in a folder.
func folderInput(path string) Input {
	entries, _ := os.ReadDir(path)
	return Input{Path: path, Hash: folderMark + hashHex(fmt.Append(nil, entries))}
}

// Recheck reports whether the file is as it was, and how many bytes it read to know: none while
// its stamp holds. It renews the stamp of a file that was only touched.
func (in *Input) Recheck() (same bool, read int) {
	if in.Path == ansibleEnvironmentInput {
		return in.Hash == hashAnsibleEnvironment(), 0
	}
	status, err := statInput(in.Path)
	switch {
	case err != nil:
		return in.Hash == "", 0
	case strings.HasPrefix(in.Hash, folderMark):
		return folderInput(in.Path).Hash == in.Hash, 0
	case !status.regular:
		return false, 0
	case status.stamp == in.Stamp:
		return true, 0
	}
	now, data, err := readInput(in.Path, maxInputBytes)
	if errors.Is(err, errTooLarge) || now.Hash != in.Hash {
		return false, len(data)
	}
	in.Stamp = now.Stamp
	return true, len(data)
}

func resolvePath(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
