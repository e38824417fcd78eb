package fact

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

const (
	customPrefix  = "custom."
	customTimeout = 30 * time.Second
)

// askedCustom has the names, and then a digest that changes when a command is edited.
func askedCustom(settings Settings) []string {
	if len(settings.Custom) == 0 {
		return nil
	}
	commands := "@" + resource.Digest(fmt.Append(nil, settings.Custom))
	return append(slices.Sorted(maps.Keys(settings.Custom)), commands)
}

func coversCustom(asked []string, name string) bool {
	name, isCustom := strings.CutPrefix(name, customPrefix)
	return !isCustom || slices.Contains(asked, name)
}

// addCustom runs the user's commands. Each one's value is what it prints on stdout.
func (l *Listing) addCustom(ctx context.Context, host *transport.Host, request Request) {
	var names []string
	var jobs []transport.Job
	for _, name := range slices.Sorted(maps.Keys(request.Settings.Custom)) {
		command, err := request.Secrets.RevealInCommand(request.Settings.Custom[name])
		if err == nil && request.Unmaskable != nil {
			err = fmt.Errorf("not read, since %w", request.Unmaskable)
		}
		if err != nil {
			l.missRows(customPrefix+name, "%s%s: %v", customPrefix, name, err)
			continue
		}
		names = append(names, customPrefix+name)
		jobs = append(jobs, transport.Job{Script: customScript(command), Timeout: customTimeout, Bash: true})
	}
	for i, result := range host.Check(ctx, host.Sudo, jobs) {
		var one Listing
		_, value := one.afterMark(result)
		if len(value) > maxField {
			one.fail("its value passes the limit of 4 KiB")
		}
		if one.Failure != "" {
			l.missRows(names[i], "%s: %s", names[i], request.Secrets.Mask(one.Failure))
			continue
		}
		l.add(namedFact(names[i], asText(request.Secrets.Mask(strings.TrimSpace(value)))))
	}
}

//go:embed sh/custom.sh
var customShell string

func customScript(command string) string {
	return customShell + shell.Call("print_custom", command, listingMark)
}
