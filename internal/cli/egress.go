package cli

import (
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/testenv/seal"
)

// allowedEgress adds the environment's destinations to those of the flag, and gives each once, in order.
func allowedEgress(given []string) ([]string, error) {
	all := strings.Join(append(slices.Clone(given), os.Getenv("BRINGUP_ALLOW_EGRESS")), ",")
	destinations, err := seal.Parse(strings.FieldsFunc(all, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
	if err != nil {
		return nil, config.Usagef("--allow-egress (or BRINGUP_ALLOW_EGRESS): %w", err)
	}
	var texts []string
	for _, destination := range destinations {
		texts = append(texts, destination.String())
	}
	slices.Sort(texts)
	return slices.Compact(texts), nil
}
