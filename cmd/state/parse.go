package main

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/state/state/internal/service"
	"github.com/state/state/observers"
)

const description = "What your infrastructure should be, what was last seen of it, and what to do about the difference."

func (*cli) Help() string {
	return `Only apply changes a host. Examples:

  state observe facts                    # what this machine has
  state query package -p name=openssl
  state init                             # write a manifest
  state plan --refresh                   # check it, and show what to do
  state status                           # what is wrong, or can't be seen`
}

func newParser(grammar any, options ...kong.Option) *kong.Kong {
	help := kong.HelpOptions{Compact: true, NoExpandSubcommands: true}
	options = append(options, kong.Name("state"), kong.Description(description), kong.ConfigureHelp(help))
	options = append(options, kong.Vars{"parallel": strconv.Itoa(observers.DefaultParallel)})
	return kong.Must(grammar, options...)
}

// parserFor leaves out the other commands where the first word names one. Reading them is a tenth of a small query.
func parserFor(c *cli, first string) *kong.Kong {
	for field, value := range reflect.ValueOf(c).Elem().Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); isCommand && strings.ToLower(field.Name) == first {
			command := kong.DynamicCommand(first, field.Tag.Get("help"), "", value.Addr().Interface())
			return newParser(&c.globals, command)
		}
	}
	return newParser(c)
}

func parse(args []string) (cli, *kong.Context, error) {
	var c cli
	parsed, err := parserFor(&c, args[0]).Parse(args)
	if err == nil {
		return c, parsed, refuseEmptyFlags(parsed)
	}
	failed, ok := errors.AsType[*kong.ParseError](err)
	if ok && strings.HasPrefix(err.Error(), "unexpected argument") {
		if joined := joinTargets(args, failed.Context.Path); joined != nil {
			return parse(joined)
		}
	}
	return c, parsed, err
}

// joinTargets moves the words after a flag to the list before it, which kong has closed by then.
// It returns nil if there is no such list.
func joinTargets(args []string, path []*kong.Path) []string {
	endOf := func(step *kong.Path) int { return len(args) - len(step.Remainder()) }
	strayStart := endOf(path[len(path)-1])
	strayEnd := strayStart
	for strayEnd < len(args) && !strings.HasPrefix(args[strayEnd], "-") {
		strayEnd++
	}
	if strayEnd == strayStart {
		return nil
	}
	for _, step := range path {
		isList := step.Positional != nil && step.Positional.IsSlice()
		listEnd := endOf(step)
		if isList && listEnd < strayStart {
			flags := args[listEnd:strayStart]
			return slices.Concat(args[:listEnd], args[strayStart:strayEnd], flags, args[strayEnd:])
		}
	}
	return nil
}

// refuseEmptyFlags keeps an unset variable, as in --context "$CLUSTER", from meaning the flag's default.
// Only here can an empty flag be distinguished from one that wasn't given.
func refuseEmptyFlags(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		if step.Flag != nil && isEmpty(step.Flag.Target) {
			return service.EmptyValue("--" + step.Flag.Name)
		}
	}
	return nil
}

func isEmpty(value reflect.Value) bool {
	if words, isList := value.Interface().([]string); isList {
		return len(words) == 0 || slices.Contains(words, "")
	}
	return value.Kind() == reflect.String && value.Len() == 0
}
