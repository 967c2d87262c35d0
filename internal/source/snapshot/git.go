package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
)

// Checkout is what Git knows about a folder. It is empty outside a repository.
type Checkout struct {
	// Revision is the commit, followed by "-dirty" when the folder differs from it.
	Revision string
	Branch   string
	// Prefix is the path of the folder from the top of the checkout.
	Prefix string
	// Remotes holds URLs, and is empty for a sub-folder, which no URL names. They may hold credentials.
	Remotes []string
}

// Describe asks Git about a folder.
func Describe(ctx context.Context, dir string) Checkout {
	var c Checkout
	status, err := git(ctx, dir, "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--", ".")
	if err != nil {
		return c
	}
	dirty := ""
	for line := range strings.SplitSeq(status, "\n") {
		if commit, ok := strings.CutPrefix(line, "# branch.oid "); ok {
			c.Revision = strings.Trim(commit, "()")
		} else if branch, ok := strings.CutPrefix(line, "# branch.head "); ok {
			c.Branch = branch
		} else if !strings.HasPrefix(line, "#") {
			dirty = "-dirty"
		}
	}
	c.Revision += dirty
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		c.Prefix = Prefix(ctx, dir)
	} else {
		remotes, _ := git(ctx, dir, "config", "--get-regexp", `^remote\..*\.url$`)
		for line := range strings.SplitSeq(remotes, "\n") {
			if _, url, ok := strings.Cut(line, " "); ok {
				c.Remotes = append(c.Remotes, url)
			}
		}
	}
	return c
}

type listing struct {
	paths, submodules []string
}

func list(ctx context.Context, dir string) (listing, error) {
	top, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil && !errors.Is(err, exec.ErrNotFound) && !strings.Contains(err.Error(), "not a git repository") {
		return listing{}, err
	}
	if err != nil || top != dir && ignored(ctx, dir) {
		paths, err := walk(dir)
		return listing{paths: paths}, err
	}
	out, err := git(ctx, dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return listing{}, err
	}
	var found listing
	_, err = os.Lstat(filepath.Join(top, ".gitmodules"))
	hasSubmodules := err == nil
	for p := range strings.SplitSeq(out, "\x00") {
		if p == "" || strings.HasSuffix(p, "/") { // A slash marks a repository that is nested but not tracked.
			continue
		}
		found.paths = append(found.paths, p)
		if hasSubmodules {
			if err := found.addSubmodule(ctx, dir, p); err != nil {
				return listing{}, err
			}
		}
	}
	return found, nil
}

func (l *listing) addSubmodule(ctx context.Context, dir, p string) error {
	if info, err := os.Lstat(filepath.Join(dir, p)); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // It has been deleted.
	}
	l.submodules = append(l.submodules, p)
	if _, err := os.Lstat(filepath.Join(dir, p, ".git")); err != nil {
		return nil //nolint:nilerr // It is not checked out.
	}
	inner, err := list(ctx, filepath.Join(dir, p))
	for _, name := range inner.paths {
		l.paths = append(l.paths, path.Join(p, name))
	}
	return err
}

// ignored reports whether the repository around a folder ignores it, and so has nothing to say about its files.
func ignored(ctx context.Context, dir string) bool {
	_, err := git(ctx, filepath.Dir(dir), "check-ignore", "--quiet", "--", "./"+filepath.Base(dir))
	return err == nil
}

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.fsmonitor=false"}, args...)...)
	// Without optional locks, git status leaves the index alone.
	cmd.Env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
	return cmd
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := gitCommand(ctx, dir, args...).Output()
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && ctx.Err() == nil {
		return "", config.Usagef("git %s in %s: %s", args[0], dir, bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		return "", fmt.Errorf("running git: %w", err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Prefix returns the path of a folder from the root of its Git repository, or "" for the root and outside one.
func Prefix(ctx context.Context, dir string) string {
	prefix, _ := git(ctx, dir, "rev-parse", "--show-prefix")
	return prefix
}
