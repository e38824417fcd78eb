package inventory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An sshOption is one flag of ssh's command line.
type sshOption struct {
	flag     byte
	argument string
}

const (
	flagsWithArgument = "BDEFIJLOPQRSWbceilmopw"
	plainFlags        = "46ACKMXYagkx"

	// droppedFlags ask for a terminal, which would garble a session, or change what ssh says of a failed login.
	droppedFlags = "ETqtvy"

	// refusedFlags run no command, keep stdin from it, or forward ports, which sessions would fight over.
	refusedFlags = "DGLNOQRVWfnsw"
)

var (
	refusedKeywords = []string{
		"dynamicforward", "localforward", "remoteforward", "forkafterauthentication", "sessiontype", "stdinnull",
	}

	// routingKeywords decide which host an address leads to.
	routingKeywords = []string{
		"config", "hostname", "proxyjump", "proxycommand", "bindaddress", "bindinterface", "canonicaldomains", "tag",
	}

	keywordOfFlag = map[byte]string{
		'B': "bindinterface", 'b': "bindaddress", 'F': "config", 'J': "proxyjump", 'l': "user", 'P': "tag", 'p': "port",
	}

	keywordAndValue = regexp.MustCompile(`(?s)^([^\s=]*)\s*=?\s*(.*)$`)

	// inlinePassword finds the usual ways to give one to a ProxyCommand.
	inlinePassword = regexp.MustCompile(`sshpass\s+-p|SSHPASS=|--proxy-auth|proxyauth=|://[^/\s:]*:[^/\s]+@`)
)

// setting is what the option would be in ssh's config, with the keyword in lower case.
func (o sshOption) setting() (keyword, value string) {
	if o.flag != 'o' {
		return keywordOfFlag[o.flag], o.argument
	}
	match := keywordAndValue.FindStringSubmatch(strings.TrimSpace(o.argument))
	value = match[2]
	if strings.Count(value, `"`) == 2 && value[0] == '"' && value[len(value)-1] == '"' {
		value = value[1 : len(value)-1]
	}
	return strings.ToLower(match[1]), value
}

func (o sshOption) words() []string {
	flag := "-" + string(o.flag)
	if o.argument == "" {
		return []string{flag}
	}
	return []string{flag, o.argument}
}

// check says why a session can't have the option, if so.
func (o sshOption) check() error {
	keyword, value := o.setting()
	switch {
	case hasFlag(refusedFlags, o.flag):
		return fmt.Errorf("has -%c, which state's sessions can't have", o.flag)
	case slices.Contains(refusedKeywords, keyword):
		return fmt.Errorf("has %s, which state's sessions can't have", keyword)
	case !hasFlag(flagsWithArgument+plainFlags+droppedFlags, o.flag):
		return errors.New("has a flag that ssh doesn't know")
	case hasFlag(flagsWithArgument, o.flag) && o.argument == "":
		return fmt.Errorf("has -%c without a value", o.flag)
	case keyword == "port" && !isPositiveShort(value):
		return errors.New("has a port that is not a number from 1 to 65535")
	case inlinePassword.MatchString(o.argument):
		return errors.New("holds a password, which state never stores")
	}
	return nil
}

func hasFlag(flags string, flag byte) bool { return strings.IndexByte(flags, flag) >= 0 }

// parseSSHOptions reads the value of a variable such as ansible_ssh_args. An error reads on from its name.
func parseSSHOptions(text string) ([]sshOption, error) {
	words, err := splitArguments(text)
	if err != nil {
		return nil, err
	}
	var options []sshOption
	for len(words) > 0 {
		if len(words[0]) < 2 || words[0][0] != '-' {
			return nil, errors.New("has a word that is no option, which ssh would take for the host")
		}
		var option sshOption
		option, words = nextSSHOption(words)
		if err := option.check(); err != nil {
			return nil, err
		}
		if !hasFlag(droppedFlags, option.flag) {
			options = append(options, option)
		}
	}
	return options, nil
}

// nextSSHOption takes one option as getopt does, also from -Cp22.
func nextSSHOption(words []string) (option sshOption, rest []string) {
	option.flag = words[0][1]
	attached := words[0][2:]
	rest = words[1:]
	takesArgument := hasFlag(flagsWithArgument, option.flag)
	switch {
	case takesArgument && attached != "":
		option.argument = attached
	case takesArgument && len(rest) > 0:
		option.argument = rest[0]
		rest = rest[1:]
	case attached != "":
		rest = append([]string{"-" + attached}, rest...)
	}
	return option, rest
}

var (
	// argumentPiece is blanks, plain text, an escaped character, or text in either kind of quotes.
	argumentPiece   = regexp.MustCompile(`(?s)^(?:[ \t\r\n]+|[^ \t\r\n'"\\]+|\\.|'[^']*'|"(?:[^"\\]|\\.)*")`)
	escapesInQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

// splitArguments splits as Ansible does: by Python's shlex, with each word trimmed and empty ones left out.
func splitArguments(text string) ([]string, error) {
	words := []string{""}
	for text != "" {
		piece := argumentPiece.FindString(text)
		if piece == "" {
			return nil, errors.New("has a quote that isn't closed, or ends in a backslash")
		}
		text = text[len(piece):]
		word := &words[len(words)-1]
		switch piece[0] {
		case ' ', '\t', '\r', '\n':
			words = append(words, "")
		case '\\':
			*word += piece[1:]
		case '\'':
			*word += piece[1 : len(piece)-1]
		case '"':
			*word += escapesInQuotes.Replace(piece[1 : len(piece)-1])
		default:
			*word += piece
		}
	}
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" }), nil
}
