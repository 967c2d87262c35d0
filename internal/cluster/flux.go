package cluster

// OneFlux is a Provider that runs no Flux but pins.Flux, whatever the repository pins.
type OneFlux interface {
	RunsOneFlux()
}
