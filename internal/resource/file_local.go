package resource

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// checkFilesInProcess checks files of this machine with system calls, and returns those that it has
// to leave to the shell: an owner that only the name service knows, and all from one that hangs.
func checkFilesInProcess(ctx context.Context, dir string, files []pendingCheck) (left []pendingCheck) {
	if len(files) == 0 {
		return nil
	}
	facts := make(chan fileFacts, len(files))
	go func() {
		reader := localReader{dir: dir, buffer: make([]byte, 64<<10), users: map[string]string{}, groups: map[string]string{}}
		for _, check := range files {
			facts <- reader.look(check.Spec.Fields.(*File), check.Ignored)
		}
	}()
	stall := time.NewTimer(time.Hour)
	defer stall.Stop()
	for i, check := range files {
		stall.Reset(check.Timeout)
		select {
		case seen := <-facts:
			file := check.Spec.Fields.(*File)
			nameless := func(want, name, number string) bool {
				return number != "" && want != "" && want != number && name == ""
			}
			if *check.verdict = file.judge(seen, check.Ignored); nameless(file.Owner, seen.owner, seen.uid) || nameless(file.Group, seen.group, seen.gid) {
				left = append(left, check)
			}
		case <-stall.C:
			*check.verdict = unknown("timeout: no answer in %v", check.Timeout)
			return append(left, files[i+1:]...)
		case <-ctx.Done():
			return append(left, files[i:]...)
		}
	}
	return left
}

type localReader struct {
	dir           string
	buffer        []byte
	users, groups map[string]string
}

func (r *localReader) look(file *File, ignored Ignored) fileFacts {
	path := file.Path
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = os.Getenv("HOME") + path[1:]
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	var stat syscall.Stat_t
	switch err := syscall.Lstat(path, &stat); {
	case errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ENOTDIR):
		return fileFacts{}
	case errors.Is(err, os.ErrPermission):
		return fileFacts{obstacle: "permission"}
	case err != nil:
		return fileFacts{obstacle: err.Error()}
	}
	mode := uint32(stat.Mode) //nolint:unconvert // it has 16 bits on macOS
	seen := fileFacts{kind: fileKind(mode), mode: mode, uid: strconv.Itoa(int(stat.Uid)), gid: strconv.Itoa(int(stat.Gid))}
	if _, known := r.users[seen.uid]; !known && file.Owner != "" {
		if account, err := user.LookupId(seen.uid); err == nil {
			r.users[seen.uid] = account.Username
		}
	}
	if _, known := r.groups[seen.gid]; !known && file.Group != "" {
		if group, err := user.LookupGroupId(seen.gid); err == nil {
			r.groups[seen.gid] = group.Name
		}
	}
	seen.owner, seen.group = r.users[seen.uid], r.groups[seen.gid]
	if seen.kind == "symlink" {
		seen.target, _ = os.Readlink(path)
	}
	if seen.kind == "file" && file.claimsContent(ignored) {
		seen.digest = r.digest(path)
	}
	return seen
}

// digest avoids os.Open, whose attempt to add each file to the poller doubles the system calls.
func (r *localReader) digest(path string) string {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	hash := sha256.New()
	for {
		switch n, err := syscall.Read(fd, r.buffer); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return ""
		case n == 0:
			return hex.EncodeToString(hash.Sum(nil))
		default:
			hash.Write(r.buffer[:n])
		}
	}
}
