// Command bringup proves that a Flux repository comes up from nothing, in order.
package main

import (
	"os"

	"github.com/bringup-dev/bringup/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
