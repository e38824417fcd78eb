package fact

import (
	"cmp"
	_ "embed"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/shell"
)

//go:embed sh/listeners.sh
var listenersShell string

var listeners = Kind{Name: "listeners", script: fixed(shell.Accounts, listenersShell), read: readListeners}

type listener struct {
	Address string `json:"address"`
	Port    uint16 `json:"port"`
	Process string `json:"process,omitempty"`
	User    string `json:"user"`
}

func readListeners(l *Listing, all lines) {
	const ofTheKernel = "0" // as an inode, such as that of WireGuard's socket
	userNames := pairsOf(all, "user")
	holders := pairsOf(all, "holder")
	isEphemeral := ephemeralPorts(all.first("ephemeral"))
	gap := Gap{Column: "process", OfThisRow: true}
	for fields := range all.each("socket", 4) {
		protocol := fields[0]
		uid := fields[2]
		inode := fields[3]
		at, ok := readSocketAddress(fields[1])
		if !ok {
			l.fail("/proc/net has an address that can't be read")
			return
		}
		columns := listener{at.Addr().String(), at.Port(), holders[inode], cmp.Or(userNames[uid], uid)}
		if columns.Process == "" && inode != ofTheKernel && all.first("uid") != "0" {
			gap.Why = "permission: only root can tell the processes of other users"
		}
		l.add(Row{
			Key:      protocol + " " + at.String(),
			Name:     protocol,
			Columns:  columnsOf(columns),
			Fleeting: protocol == "udp" && inode != ofTheKernel && isEphemeral(at.Port()), // as a client's is
		})
	}
	l.Gaps = append(l.Gaps, gap)
}

// pairsOf reads lines of two fields. Of two with one name it keeps the first.
func pairsOf(all lines, tag string) map[string]string {
	values := map[string]string{}
	for fields := range all.each(tag, 2) {
		values[fields[0]] = cmp.Or(values[fields[0]], fields[1])
	}
	return values
}

func ephemeralPorts(portRange string) func(uint16) bool {
	var first, last uint16 = 32768, 60999 // the kernel's default
	_, _ = fmt.Sscan(portRange, &first, &last)
	return func(port uint16) bool { return port >= first && port <= last }
}

// readSocketAddress reads ADDRESS:PORT in hex. The address is in 32-bit words, which a little-endian host reverses.
func readSocketAddress(text string) (netip.AddrPort, bool) {
	addressHex, portHex, _ := strings.Cut(text, ":")
	bytes, _ := hex.DecodeString(addressHex)
	for word := range slices.Chunk(bytes, 4) {
		slices.Reverse(word)
	}
	address, ok := netip.AddrFromSlice(bytes)
	port, err := strconv.ParseUint(portHex, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port)), ok && err == nil
}
