package resource

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// toolLine ends what was fetched, and starts what the tool said.
const toolLine = "\nstate-status "

// An httpTool is what sent a request.
type httpTool string

const (
	byState   httpTool = "state"
	byCurl    httpTool = "curl"
	byWget    httpTool = "wget"
	byBusybox httpTool = "busybox"
)

// An httpAnswer is what came of a request. It is read from the server's status line and the tool's exit code.
type httpAnswer struct {
	tool    httpTool
	exit    int
	status  int  // 0 if there was no final one
	interim bool // a 1xx came first
	body    string
	said    []string // the tool's own words, which are only ever shown
}

var (
	httpStatusLine = regexp.MustCompile(`^HTTP/[0-9.]+ +([0-9]{3})\b`)
	endOfHeaders   = regexp.MustCompile(`\r?\n\r?\n`)
)

// readHTTPAnswer reads the output of sh/http_get.sh.
func readHTTPAnswer(output string) (answer httpAnswer, ok bool) {
	at := strings.LastIndex(output, toolLine)
	if at < 0 {
		return answer, false
	}
	lines := strings.Split(output[at+len(toolLine):], "\n")
	answer.tool = httpTool(lines[0])
	answer.body = output[:at]
	for _, line := range lines[1:] {
		if header, isHeader := strings.CutPrefix(line, "  "); isHeader {
			answer.noteStatus(header)
		} else if code, isExit := strings.CutPrefix(line, "exit "); isExit {
			answer.exit, _ = strconv.Atoi(code)
		} else if line != "" {
			answer.said = append(answer.said, line)
		}
	}
	if answer.tool == byCurl {
		answer.takeHeadersFromBody()
	}
	return answer, true
}

// noteStatus keeps the first final status, if the text starts with one.
func (a *httpAnswer) noteStatus(text string) {
	match := httpStatusLine.FindStringSubmatch(text)
	if match == nil || a.status != 0 {
		return
	}
	status, _ := strconv.Atoi(match[1])
	if status < http.StatusOK && status != http.StatusSwitchingProtocols {
		a.interim = true
	} else {
		a.status = status
	}
}

func (a *httpAnswer) takeHeadersFromBody() {
	for a.status == 0 {
		end := endOfHeaders.FindStringIndex(a.body)
		if end == nil {
			return
		}
		a.noteStatus(a.body[:end[0]])
		a.body = a.body[end[1]:]
	}
}

// toolFailed reports an exit code that is about the tool and not the server, such as for an option that it lacks.
func (a httpAnswer) toolFailed() bool {
	const cannotRun = 126 // or above, for a signal
	if a.status != 0 {
		return false
	}
	var own []int
	switch a.tool {
	case byCurl:
		own = []int{2, 4, 27, 48}
	case byWget:
		own = []int{1, 2, 3}
	case byBusybox, byState:
	}
	return a.exit >= cannotRun || slices.Contains(own, a.exit)
}

func (a httpAnswer) isSuccess() bool { return a.status/100 == 2 }

func (a httpAnswer) isTooLong() bool { return len(a.body) > maxBody }

// brokeOff reports whether the body of a success ended early, and not because we stopped reading.
func (a httpAnswer) brokeOff() bool { return a.exit != 0 && a.showsBody() && !a.isTooLong() }

func (a httpAnswer) showsBody() bool {
	switch a.tool {
	case byWget: // it keeps back that of a redirect, a 401 and a few more
		return a.isSuccess() || a.body != ""
	case byBusybox:
		return a.isSuccess() && a.status <= http.StatusNoContent
	case byCurl, byState:
	}
	return true
}

// text is the start of the body. Some servers send gzip though they were asked not to, so that is unpacked.
func (a httpAnswer) text() (text string, whole bool) {
	packed, err := gzip.NewReader(strings.NewReader(a.body))
	if err != nil {
		return a.body[:min(len(a.body), maxBody)], !a.isTooLong()
	}
	unpacked, _ := io.ReadAll(io.LimitReader(packed, maxBody)) // what comes before a flaw can still be searched
	return string(unpacked), !a.isTooLong() && len(unpacked) < maxBody
}

// cause says why a request failed, without any piece of a secret URL.
func (a httpAnswer) cause(request httpRequest) string {
	mayQuoteSecret := request.hasSecret && a.tool == byWget
	if len(a.said) == 0 || mayQuoteSecret {
		return fmt.Sprintf("%s ended with exit %d", a.tool, a.exit)
	}
	if request.hasSecret {
		return strings.ReplaceAll(a.said[0], request.url.Hostname(), "the host")
	}
	return a.said[0]
}
