package apply

import (
	"strconv"
	"strings"

	"github.com/state/state/internal/refusal"
)

// batchSizes are those of --serial. The last one holds for all further batches.
type batchSizes []batchSize

type batchSize struct {
	number    int
	isPercent bool
}

// ValidateSerial refuses what --serial can't take.
func ValidateSerial(text string) error {
	_, err := parseSerial(text)
	return err
}

func parseSerial(text string) (sizes batchSizes, err error) {
	for part := range strings.SplitSeq(text, ",") {
		digits, isPercent := strings.CutSuffix(strings.TrimSpace(part), "%")
		number, err := strconv.Atoi(strings.TrimSpace(digits))
		if err != nil || number < 1 || isPercent && number > 100 {
			return nil, refusal.Invalid.Errorf(
				"--serial takes a number of machines, from 1, a percentage, or a list such as 1,25%%; not %q", text)
		}
		sizes = append(sizes, batchSize{number, isPercent})
	}
	return sizes, nil
}

// of gives the size of a batch, by its index. As in Ansible, a percentage is rounded down, but never to none.
func (s batchSizes) of(batch, machines int) int {
	size := s[min(batch, len(s)-1)]
	if size.isPercent {
		return max(1, machines*size.number/100)
	}
	return size.number
}
