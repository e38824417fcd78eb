package manifest

import (
	"encoding/hex"
	"errors"
	"os"
	"strings"

	"go.yaml.in/yaml/v4"
	"lukechampine.com/blake3"

	"github.com/state/state/internal/secret"
)

// Digest identifies where a receiver sends, without giving that away.
func (c Receiver) Digest() string {
	digest := blake3.Sum256([]byte(c.Webhook + "\x00" + c.Command))
	return hex.EncodeToString(digest[:8])
}

// ForStore withholds a webhook that is more than one secret's name, and a command with a URL in it. Whoever has such a
// URL can post to it.
func (c Receiver) ForStore() Receiver {
	isOneSecret := secret.Starts(c.Webhook) && strings.Index(c.Webhook, "}}") == len(c.Webhook)-len("}}")
	if c.Webhook != "" && !isOneSecret || strings.Contains(c.Command, "://") {
		c.Withheld = c.Digest()
		c.Webhook, c.Command = "", ""
	}
	return c
}

// Restore returns the receiver with the webhook or command that ForStore withheld, from the manifest at path.
func (c Receiver) Restore(path string) (Receiver, error) {
	if c.Withheld == "" {
		return c, nil
	}
	for _, read := range []func(string) []Receiver{receiversByLine, receiversOfWhole} {
		for _, found := range read(path) {
			if found.Digest() == c.Withheld {
				c.Webhook, c.Command, c.Withheld = found.Webhook, found.Command, ""
				return c, nil
			}
		}
	}
	return c, errors.New("its URL is never stored, and can't be read from " + path +
		": fix and load that manifest, or make the URL a secret")
}

func receiversOfWhole(path string) []Receiver {
	m, err := Read(path)
	switch {
	case err != nil:
		return nil
	case m.Heartbeat != nil:
		return append(m.Receivers, *m.Heartbeat)
	}
	return m.Receivers
}

// receiversByLine is quick, and also reads a broken manifest, whose receivers should hear that it is broken.
func receiversByLine(path string) (candidates []Receiver) {
	text, _ := os.ReadFile(path) // a file that can't be read has none
	for line := range strings.Lines(string(text)) {
		var node yaml.Node
		if strings.Contains(line, "://") && yaml.Unmarshal([]byte(strings.TrimRight(line, ", \r\n")), &node) == nil {
			candidates = append(candidates, possibleReceivers(&node)...)
		}
	}
	return candidates
}

func possibleReceivers(node *yaml.Node) []Receiver {
	all := []Receiver{{Webhook: node.Value}, {Command: node.Value}}
	for _, child := range node.Content {
		all = append(all, possibleReceivers(child)...)
	}
	return all
}
