package change

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// secrets holds the values of the Secrets that charts render in a change. They come from values, which are shown too.
type secrets []string

func secretsOf(edits []edit) (all secrets) {
	for _, e := range edits {
		for _, o := range []*repo.Object{e.old, e.now} {
			if o == nil || !o.ID.Is(object.Secret) {
				continue
			}
			for _, value := range object.Map(o.Object, "stringData") {
				all = append(all, fmt.Sprint(value))
			}
			for _, value := range object.Map(o.Object, "data") {
				decoded, _ := base64.StdEncoding.DecodeString(fmt.Sprint(value))
				all = append(all, string(decoded), fmt.Sprint(value))
			}
		}
	}
	return all
}

// hide masks the lines of a value's text that have a part of a Secret.
func (s secrets) hide(value any, shown string) string {
	const shortest = 4
	lines := strings.Split(shown, "\n")
	for _, leaf := range object.Leaves(value) {
		for i, line := range lines {
			// A file of values has them as KEY: VALUE.
			_, written, _ := strings.Cut(line, ": ")
			for _, part := range []string{leaf, strings.TrimSpace(line), strings.Trim(written, ` "'`)} {
				holds := func(secret string) bool {
					return secret == part || len(part) >= shortest && strings.Contains(secret, part) || len(secret) >= 2*shortest && strings.Contains(part, secret)
				}
				if part != "" && part != "true" && part != "false" && strings.Contains(line, part) && slices.ContainsFunc(s, holds) {
					lines[i] = strings.ReplaceAll(lines[i], part, redact.Mask)
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}
