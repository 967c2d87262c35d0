package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/bringup-dev/bringup/scripts/internal/command"
	"github.com/bringup-dev/bringup/scripts/internal/edit"
)

// missingChart breaks the bundled repository.
var missingChart = edit.Edit{
	Files: "infrastructure/cert-manager/controllers/base/cert-manager.yaml", Pattern: `tag: v\S+`, Replacement: "tag: v9.9.9",
}

// copyRepository makes a Git repository in dir from the checkout's manifests and scenarios, with the edits.
func copyRepository(ctx context.Context, checkout, dir string, edits ...edit.Edit) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range []string{"bringup.yaml", "clusters", "features", "infrastructure", "fixtures/stand-ins", "scripts/internal/bench/patches"} {
		cmd := exec.CommandContext(ctx, "cp", "--recursive", "--parents", name, dir)
		cmd.Dir = checkout
		if err := command.Wait(cmd); err != nil {
			return err
		}
	}
	if err := edit.Apply(dir, edits...); err != nil {
		return err
	}
	return commit(ctx, dir)
}

// commit makes a folder a Git repository.
func commit(ctx context.Context, dir string) error {
	git := func(args ...string) error {
		identity := []string{"-C", dir, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"}
		return command.Run(ctx, "git", append(identity, args...)...)
	}
	return errors.Join(git("init", "--initial-branch=main"), git("add", "--all"), git("commit", "--message=Start"))
}

// testBranch is what a user of the stock recipe commits by hand: the sources' addresses, and patches for the issuer and the store.
func testBranch(url, mirror string) []edit.Edit {
	standIn := func(component, file, target string) edit.Edit {
		return edit.Edit{
			Files:       "infrastructure/" + component + "/configs/production/kustomization.yaml",
			Pattern:     `\z`,
			Replacement: fmt.Sprintf("patches:\n  - path: ../../../../scripts/internal/bench/patches/%s\n    target: %s\n", file, target),
		}
	}
	return []edit.Edit{
		{Files: "clusters/production/*.yaml", Pattern: regexp.QuoteMeta("https://github.com/bringup-dev/bringup"), Replacement: url},
		{Files: "clusters/production/*.yaml", Pattern: `( +)sparseCheckout:\n`, Replacement: "$0$1  - scripts\n"},
		{
			Files: "infrastructure/*/controllers/base/*.yaml", Pattern: `url: oci://[^/]+`,
			Replacement: "insecure: true\n  url: oci://" + mirror,
		},
		standIn("cert-manager", "ca-for-acme.yaml", "{kind: ClusterIssuer, name: letsencrypt}"),
		standIn("external-secrets", "fake-store.yaml", "{kind: ClusterSecretStore, name: platform}"),
	}
}

const gitPath = "/repository"

func gitURL(listener net.Listener) string { return "http://" + listener.Addr().String() + gitPath }

// serveGit serves the repository in dir, read-only, until the listener is closed.
func serveGit(listener net.Listener, dir string) error {
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: &cgi.Handler{
		Path: git, Root: gitPath, Args: []string{"http-backend"},
		Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Join(dir, ".git")},
	}}
	go func() { _ = server.Serve(listener) }() // it ends with the listener
	return nil
}
