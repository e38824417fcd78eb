package main

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

func newParser(c *cli) *kong.Kong {
	return kong.Must(c, kong.Name("state"), kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Description("What your infrastructure should be, what was last seen of it, and what to do about the difference."))
}

func parse(args []string) (cli, *kong.Context, error) {
	var c cli
	parsed, err := newParser(&c).Parse(args)
	if failed, ok := errors.AsType[*kong.ParseError](err); ok && strings.HasPrefix(err.Error(), "unexpected argument") {
		if joined := joinTargets(args, failed.Context.Path); joined != nil {
			return parse(joined)
		}
	}
	if err == nil {
		err = refuseEmptyFlags(parsed)
	}
	return c, parsed, err
}

// joinTargets moves the words after a flag to the list before it, which kong has closed by then.
func joinTargets(args []string, path []*kong.Path) []string {
	stray := len(args) - len(path[len(path)-1].Remainder())
	end := stray
	for end < len(args) && !strings.HasPrefix(args[end], "-") {
		end++
	}
	for _, step := range path {
		if listEnd := len(args) - len(step.Remainder()); step.Positional != nil && step.Positional.IsSlice() && listEnd < stray && stray < end {
			return slices.Concat(args[:listEnd], args[stray:end], args[listEnd:stray], args[end:])
		}
	}
	return nil
}

// refuseEmptyFlags keeps an unset variable, as in --machine "$HOST", from meaning every machine or the default cluster.
func refuseEmptyFlags(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		if step.Flag == nil {
			continue
		}
		value := step.Flag.Target
		words, isList := value.Interface().([]string)
		if value.Kind() == reflect.String && value.Len() == 0 || isList && (len(words) == 0 || slices.Contains(words, "")) {
			return fmt.Errorf("--%s was given an empty value", step.Flag.Name)
		}
	}
	return nil
}
