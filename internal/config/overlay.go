package config

import "maps"

// Overlaid returns the entries of two settings, of which the second wins. Either may be nil.
func Overlaid(base, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}
