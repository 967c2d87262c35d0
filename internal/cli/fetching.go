package cli

import (
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bringup-dev/bringup/internal/config"
)

// fetching holds the flags that say where charts and images come from.
type fetching struct {
	mirrors, chartMirrors []string
}

func (f *fetching) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.mirrors, "mirror", nil, "pull images and OCI charts from a mirror: `[REGISTRY=]URL` [$BRINGUP_MIRROR]")
	cmd.Flags().StringSliceVar(&f.chartMirrors, "chart-mirror", nil, "fetch HTTP and Git charts from a mirror: `[PREFIX=]URL` [$BRINGUP_CHART_MIRROR]")
}

// parse completes the flags from the environment.
func (f *fetching) parse() (mirrors config.Mirrors, err error) {
	if mirrors.Registries, err = parseMirrors("--mirror", "BRINGUP_MIRROR", f.mirrors); err != nil {
		return mirrors, err
	}
	mirrors.Charts, err = parseMirrors("--chart-mirror", "BRINGUP_CHART_MIRROR", f.chartMirrors)
	return mirrors, err
}

// isOffline gives --offline, or else BRINGUP_OFFLINE.
func isOffline(cmd *cobra.Command) (bool, error) {
	text := os.Getenv("BRINGUP_OFFLINE")
	if cmd.Flags().Changed("offline") || text == "" {
		return cmd.Flags().GetBool("offline")
	}
	offline, err := strconv.ParseBool(text)
	if err != nil {
		return false, config.Usagef("BRINGUP_OFFLINE needs true or false")
	}
	return offline, nil
}

func parseMirrors(flag, variable string, given []string) (map[string]string, error) {
	mirrors := map[string]string{}
	for _, entry := range slices.Concat(strings.Split(os.Getenv(variable), ","), given) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		key, target, keyed := strings.Cut(entry, "=")
		if !keyed {
			key, target = "*", entry
		}
		address, err := url.Parse(target)
		switch {
		case err == nil && address.User != nil:
			return nil, config.Usagef("%s (or %s) has credentials in its URL, which would end up in reports: leave them out, and log in with docker login or helm repo add", flag, variable)
		case err != nil || address.Host == "" || !slices.Contains([]string{"http", "https", "oci"}, address.Scheme):
			return nil, config.Usagef("%s (or %s) needs a URL such as https://mirror.example:5000", flag, variable)
		}
		mirrors[key] = target
	}
	return mirrors, nil
}
