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
		reader := localReader{
			dir:    dir,
			buffer: make([]byte, 64<<10),
			users:  map[string]string{},
			groups: map[string]string{},
		}
		for _, check := range files {
			facts <- reader.look(check.file, check.ignored)
		}
	}()
	stall := time.NewTimer(time.Hour)
	defer stall.Stop()
	for i, check := range files {
		stall.Reset(check.timeout)
		select {
		case seen := <-facts:
			*check.judgement = check.file.judge(seen, check.ignored)
			if check.file.needsNameService(seen) {
				left = append(left, check)
			}
		case <-stall.C:
			*check.judgement = unknown("timeout: no answer in %v", check.timeout)
			return append(left, files[i+1:]...)
		case <-ctx.Done():
			return append(left, files[i:]...)
		}
	}
	return left
}

// needsNameService reports whether an owner or a group is wanted by a name, and the local files have none for it.
func (f *File) needsNameService(seen fileFacts) bool {
	nameless := func(want, name, number string) bool {
		return number != "" && want != "" && want != number && name == ""
	}
	return nameless(f.Owner, seen.owner, seen.uid) || nameless(f.Group, seen.group, seen.gid)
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
	seen := fileFacts{kind: fileKind(mode), mode: mode}
	seen.uid = strconv.Itoa(int(stat.Uid))
	seen.gid = strconv.Itoa(int(stat.Gid))
	if file.Owner != "" {
		seen.owner = r.userName(seen.uid)
	}
	if file.Group != "" {
		seen.group = r.groupName(seen.gid)
	}
	if seen.kind == "symlink" {
		seen.target, _ = os.Readlink(path)
	}
	if seen.kind == "file" && file.claimsContent(ignored) {
		seen.digest = r.digest(path)
	}
	return seen
}

func (r *localReader) userName(uid string) string {
	if _, known := r.users[uid]; !known {
		if account, err := user.LookupId(uid); err == nil {
			r.users[uid] = account.Username
		}
	}
	return r.users[uid]
}

func (r *localReader) groupName(gid string) string {
	if _, known := r.groups[gid]; !known {
		if group, err := user.LookupGroupId(gid); err == nil {
			r.groups[gid] = group.Name
		}
	}
	return r.groups[gid]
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
