// Package version orders the versions of packages, as each package manager does.
package version

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	rpm "github.com/knqyf263/go-rpm-version"
	debian "pault.ag/go/debian/version"
)

// Compare gives -1, 0 or 1 as a is older than b, the same, or newer.
func Compare(manager, a, b string) (int, error) {
	var order int
	switch manager {
	case "dpkg", "apt":
		order = debian.Compare(splitDebian(a), splitDebian(b))
	case "rpm", "dnf":
		order = rpm.NewVersion(a).Compare(rpm.NewVersion(b))
	case "apk":
		order = compareAPK(a, b)
	default:
		return 0, fmt.Errorf("%q is not a package manager: it is dpkg, rpm or apk", manager)
	}
	return cmp.Compare(order, 0), nil
}

// splitDebian takes any text. The library's parser refuses versions that dpkg only warns of, and then compares.
func splitDebian(text string) debian.Version {
	v := debian.Version{Version: strings.TrimSpace(text)}
	if before, after, found := strings.Cut(v.Version, ":"); found {
		if epoch, err := strconv.ParseUint(before, 10, 32); err == nil {
			v.Epoch = uint(epoch)
			v.Version = after
		}
	}
	if dash := strings.LastIndexByte(v.Version, '-'); dash >= 0 {
		v.Revision = v.Version[dash+1:]
		v.Version = v.Version[:dash]
	}
	return v
}

// WithoutEpoch takes off the number and the colon that a version may begin with.
func WithoutEpoch(text string) string { return text[strings.IndexByte(text, ':')+1:] }
