package config_test

// The rules and the providers that bringup.yaml may name are those of the whole program.
import _ "github.com/bringup-dev/bringup/internal/cli"
