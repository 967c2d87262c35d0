// Command bringup proves that a Flux repository comes up from nothing, in order.
package main

import (
	"context"
	"os"

	"github.com/bringup-dev/bringup/internal/supervisor"

	"github.com/bringup-dev/bringup/internal/cli"
)

func main() {
	os.Exit(supervisor.Run(func() int { return cli.Main(context.Background()) }))
}
