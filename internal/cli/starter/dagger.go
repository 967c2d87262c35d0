package starter

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// DaggerModule is the module as Dagger 1.0 loads it.
const DaggerModule = "github.com/bringup-dev/bringup/dagger"

var bareKey = regexp.MustCompile(`^[\w-]+$`)

// Dagger returns the text of a dagger.toml, with a workspace environment for each of the repository's.
func Dagger(module string, environments []string) []byte {
	var text strings.Builder
	fmt.Fprintf(&text, "# For Dagger 1.0, where --env chooses one of the tables below.\n[modules.bringup]\nsource = %q\nentrypoint = true\n", module)
	for _, name := range environments {
		key := name
		if !bareKey.MatchString(name) {
			key = strconv.Quote(name)
		}
		fmt.Fprintf(&text, "\n[env.%s.modules.bringup.settings]\ndefaultEnvironment = %q\n", key, name)
	}
	return []byte(text.String())
}
