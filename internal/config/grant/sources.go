// Package grant decides which folders of this machine a repository's settings may have bringup read.
// Only the command line and the environment grant more: bringup.yaml belongs to the branch under test.
package grant

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
)

// SourcesVariable lists granted folders, separated by commas.
const SourcesVariable = "BRINGUP_ALLOW_SOURCE"

type sourcesKey struct{}

// WithSources grants folders, given as absolute paths, with all that lies below them.
func WithSources(ctx context.Context, folders []string) context.Context {
	return context.WithValue(ctx, sourcesKey{}, slices.Concat(Sources(ctx), folders))
}

// Sources lists the folders that have been granted.
func Sources(ctx context.Context) []string {
	folders, _ := ctx.Value(sourcesKey{}).([]string)
	return folders
}

// Source refuses a folder that is not granted, and is neither in the checkout of the repository in dir nor in a Git checkout
// beside it. Origin is the checkout that dir was exported from, if it was. Links count as what they lead to.
func Source(ctx context.Context, dir, origin, folder string) error {
	target, err := RealPath(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // There is nothing to read, and whoever tries says so.
	} else if err != nil {
		return config.UsageError{Err: err}
	}
	for _, granted := range Sources(ctx) {
		if granted, err := RealPath(granted); err == nil && Within(granted, target) {
			return nil
		}
	}
	exported, dirErr := RealPath(dir)
	own, ownErr := Checkout(cmp.Or(origin, dir))
	if err := errors.Join(dirErr, ownErr); err != nil {
		return config.UsageError{Err: err}
	}
	if Within(exported, target) || Within(own, target) || inCheckoutBeside(ctx, own, target) {
		return nil
	}
	return config.Usagef("%[1]s is neither in the repository's checkout nor in a Git checkout beside it, and %[2]s cannot grant more. "+
		"If the cluster may read all of it, add --allow-source %[1]s, or set %[3]s", target, config.FileName, SourcesVariable)
}

// Checkout returns the real path of the Git checkout that holds a folder, or of the folder itself if there is none.
func Checkout(dir string) (string, error) {
	dir, err := RealPath(dir)
	if err != nil {
		return "", err
	}
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if isCheckout(top) {
			return top, nil
		}
	}
	return dir, nil
}

// isCheckout is false for a home folder that Git manages, and for what lies above one: those hold the user's credentials.
func isCheckout(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return false
	}
	home, err := os.UserHomeDir()
	if err == nil {
		home, err = RealPath(home)
	}
	return err != nil || !Within(dir, home)
}

// inCheckoutBeside leaves out hidden checkouts, such as ~/.password-store, and the folders that a checkout ignores.
func inCheckoutBeside(ctx context.Context, own, target string) bool {
	path, err := filepath.Rel(filepath.Dir(own), target)
	name, rest, _ := strings.Cut(path, string(filepath.Separator))
	other := filepath.Join(filepath.Dir(own), name)
	if err != nil || strings.HasPrefix(name, ".") || !isCheckout(other) || !Within(other, target) {
		return false
	}
	if rest == "" {
		return true
	}
	const notIgnored = 1
	var exit *exec.ExitError
	err = exec.CommandContext(ctx, "git", "-C", other, "-c", "core.fsmonitor=false", "check-ignore", "--quiet", "--", "./"+rest).Run()
	return errors.As(err, &exit) && exit.ExitCode() == notIgnored || isCheckout(target)
}

// Within reports whether a path is a folder or lies below it, outside Git's own files, which may hold a token.
func Within(folder, path string) bool {
	below, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(below) && !slices.Contains(strings.Split(strings.ToLower(below), string(filepath.Separator)), ".git")
}

// RealPath returns an absolute path with no link in it.
func RealPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
