package transport

import (
	"bufio"
	_ "embed"
	"encoding/base64"
	"io"
	"slices"
	"time"
)

// FeedShell defines print_feed, which prints a job's Feed. A connection that drops cuts that short, without an error.
//
//go:embed feed.sh
var FeedShell string

const feedLineBytes = 3 << 10 // so that no line but the last is padded

// feedLength is how many bytes writeFeed writes.
func feedLength(feed []byte) int {
	lines := (len(feed) + feedLineBytes - 1) / feedLineBytes
	return base64.StdEncoding.EncodedLen(len(feed)) + lines*len("#\n")
}

// writeFeed leaves a failed write to show as the end of the session's stdout.
func writeFeed(to io.Writer, feed []byte) {
	buffered := bufio.NewWriterSize(to, 64<<10)
	for part := range slices.Chunk(feed, feedLineBytes) {
		line := append(buffered.AvailableBuffer(), '#')
		line = base64.StdEncoding.AppendEncode(line, part)
		if _, err := buffered.Write(append(line, '\n')); err != nil {
			return
		}
	}
	_ = buffered.Flush()
}

// timeToSend is what so many bytes may take over a slow link.
func timeToSend(bytes int) time.Duration { return time.Duration(bytes/(64<<10)) * time.Second }
