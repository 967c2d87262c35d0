package run

import (
	"regexp"

	"github.com/bringup-dev/bringup/internal/config"
)

var kindsOwnImage = regexp.MustCompile(`^(docker\.io/)?kindest/node[:@][^/]+$`)

// refuseUngranted stops the settings that would run a program of the branch's choice on this machine,
// unless the command line or the environment asks for the same.
func refuseUngranted(o config.Overrides, s config.Settings) error {
	switch {
	case s.Provider == "tofu" && o.Provider == "":
		return s.Faultf("provider", "a module runs with your credentials, so %s alone does not start one. "+
			"Add --provider tofu or set BRINGUP_PROVIDER=tofu; or choose another provider in the same way", config.FileName)
	case s.Provider == "kind" && s.NodeImage != o.NodeImage && !kindsOwnImage.MatchString(s.NodeImage):
		return s.Faultf("nodeImage", "a node is a privileged container on this machine, so %s may only name an image of kindest/node. "+
			"If you trust this one, add --node-image %s or set BRINGUP_NODE_IMAGE", config.FileName, s.NodeImage)
	}
	return nil
}
