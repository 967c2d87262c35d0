package snapshot

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
)

// AtRef writes the files that dir had at a Git ref into dest, and leaves the checkout alone.
func AtRef(ctx context.Context, dir, ref, dest string) error {
	commit, err := Resolve(ctx, dir, ref)
	if err != nil {
		return err
	}
	// git archive would honour export-ignore, which Flux does not.
	tree, err := git(ctx, dir, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	var files []File
	var wanted strings.Builder
	for entry := range strings.SplitSeq(tree, "\x00") {
		meta, name, _ := strings.Cut(entry, "\t")
		// Every file of a commit counts, so a .gitignore must not hide one from Take. Flux never sees that file either.
		if fields := strings.Fields(meta); len(fields) == 3 && strings.HasPrefix(fields[0], "100") && path.Base(name) != ".gitignore" {
			files = append(files, File{Path: name, Executable: fields[0] == "100755"})
			wanted.WriteString(fields[2] + "\n")
		}
	}
	if err := os.MkdirAll(dest, 0o755); err != nil {
		return err
	}
	cmd := gitCommand(ctx, dir, "cat-file", "--batch")
	cmd.Stdin = strings.NewReader(wanted.String())
	blobs, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := errors.Join(writeBlobs(bufio.NewReader(blobs), files, dest), blobs.Close(), cmd.Wait()); err != nil {
		return fmt.Errorf("exporting %s: %w", ref, err)
	}
	return nil
}

// Resolve returns the commit that a ref names. If there is none, its UsageError says what to use instead.
func Resolve(ctx context.Context, dir, ref string) (string, error) {
	shallow, err := git(ctx, dir, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", fmt.Errorf("the ref %q needs a Git repository: %w", ref, err)
	}
	if commit, err := git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}"); err == nil {
		return commit, nil
	}
	if shallow == "true" {
		return "", config.Usagef("the ref %q is not in this shallow clone; get it with\n"+
			"    git fetch --unshallow --tags origin '+refs/heads/*:refs/remotes/origin/*'\n"+
			"or, in GitHub Actions, give actions/checkout 'fetch-depth: 0'", ref)
	}
	refs, _ := git(ctx, dir, "for-each-ref", "--count=20", "--sort=-creatordate", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
	return "", config.Usagef("unknown ref %q; use a commit or one of: %s", ref, strings.Join(strings.Fields(refs), ", "))
}

func writeBlobs(blobs *bufio.Reader, files []File, dest string) error {
	root, err := os.OpenRoot(dest)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, f := range files {
		var id string
		var size int
		if _, err := fmt.Fscanf(blobs, "%s blob %d\n", &id, &size); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		if size > MaxFileBytes {
			return config.Usagef("%s is larger than the limit of %d MiB", f.Path, MaxFileBytes>>20)
		}
		data := make([]byte, size+1) // A newline follows each blob.
		if _, err := io.ReadFull(blobs, data); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		mode := os.FileMode(0o644)
		if f.Executable {
			mode = 0o755
		}
		if err := errors.Join(root.MkdirAll(path.Dir(f.Path), 0o755), root.WriteFile(f.Path, data[:size], mode)); err != nil {
			return err
		}
	}
	return nil
}
