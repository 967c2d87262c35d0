package cluster

import (
	"context"

	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// Flux is what a provider needs if it runs Flux's programs itself.
type Flux struct {
	// Newest is set when the repository runs the release of pins.Flux.
	Newest bool
	// Published returns a folder with the layout of pins.Manifests, and the images of the version that the repository pins.
	Published func(context.Context) (manifests string, images []string, err error)
	// Replace announces that pins.Flux will run in place of that version, or says why it cannot.
	Replace func() error
	// Via has only the mirrors that the user has named, since the branch under test must not choose what runs on the machine.
	Via *fetch.Fetcher
}
