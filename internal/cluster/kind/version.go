package kind

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/pins"
)

var imageTagPattern = regexp.MustCompile(`:v?(1\.\d+\.\d+)`)

type nodeImage struct {
	image string
	minor int
}

func chooseNode(settings config.Settings) (nodeImage, error) {
	var tagged string
	if match := imageTagPattern.FindStringSubmatch(settings.NodeImage); match != nil {
		tagged = match[1]
	}
	asked := strings.TrimPrefix(settings.KubernetesVersion, "v")
	if tagged != "" && asked != "" && !strings.HasPrefix(tagged+".", asked+".") {
		return nodeImage{}, config.Usagef("the node image %s is not Kubernetes %s: set only one of the two", settings.NodeImage, asked)
	}
	version, minor, err := cluster.LocalVersion(cmp.Or(tagged, asked, pins.KindKubernetes))
	return nodeImage{image: cmp.Or(settings.NodeImage, "kindest/node:v"+version), minor: minor}, err
}
