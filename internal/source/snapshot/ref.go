package snapshot

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
)

// AtRef reads the files that a folder had at a Git ref, and leaves the checkout alone.
func AtRef(ctx context.Context, dir, ref string) (*Snapshot, error) {
	commit, err := Resolve(ctx, dir, ref)
	if err != nil {
		return nil, err
	}
	// git archive would honour export-ignore, which Flux does not.
	tree, err := git(ctx, dir, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return nil, err
	}
	return fromObjects(ctx, dir, ref, listed(tree, 2))
}

// Staged reads the files that a folder will have after the next commit.
func Staged(ctx context.Context, dir string) (*Snapshot, error) {
	index, err := git(ctx, dir, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	// One of these is in conflict, or was only announced with git add -N.
	unfinished, err := git(ctx, dir, "diff", "-z", "--name-only", "--no-renames", "--relative", "--diff-filter=AU")
	if err != nil {
		return nil, err
	}
	left := strings.Split(unfinished, "\x00")
	return fromObjects(ctx, dir, "the index", slices.DeleteFunc(listed(index, 1), func(e gitEntry) bool { return slices.Contains(left, e.name) }))
}

type gitEntry struct{ mode, id, name string }

// listed reads a listing of Git's, in which each name follows three fields: the mode, and the id among the others.
func listed(listing string, idField int) (entries []gitEntry) {
	for line := range strings.SplitSeq(listing, "\x00") {
		meta, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(meta); len(fields) == 3 {
			entries = append(entries, gitEntry{fields[0], fields[idField], name})
		}
	}
	return entries
}

func fromObjects(ctx context.Context, dir, ref string, entries []gitEntry) (*Snapshot, error) {
	const submodule = "160000"
	var files, nested []File
	var submodules []string
	var wanted strings.Builder
	for _, entry := range entries {
		switch name := entry.name; {
		case entry.mode == submodule:
			inner, err := submoduleAt(ctx, dir, name, entry.id)
			if submodules, nested = append(submodules, name), append(nested, inner...); err != nil {
				return nil, err
			}
		case strings.HasPrefix(entry.mode, "100"):
			files = append(files, File{Path: name, Executable: entry.mode == "100755"})
			wanted.WriteString(entry.id + "\n")
		}
	}
	if len(files) > MaxFiles {
		return nil, config.Usagef("%s has more files than the limit of %d", ref, MaxFiles)
	}
	cmd := gitCommand(ctx, dir, "cat-file", "--batch", "--buffer")
	cmd.Stdin = strings.NewReader(wanted.String())
	blobs, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if err := errors.Join(readBlobs(bufio.NewReader(blobs), files), blobs.Close(), cmd.Wait()); err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	s := Of(append(files, nested...))
	s.Submodules = submodules
	return s, nil
}

// submoduleAt gives no files for one that is not checked out, as Take does.
func submoduleAt(ctx context.Context, dir, name, commit string) ([]File, error) {
	if _, err := os.Lstat(filepath.Join(dir, name, ".git")); err != nil {
		return nil, nil //nolint:nilerr // See above.
	}
	inner, err := AtRef(ctx, filepath.Join(dir, name), commit)
	if err != nil {
		return nil, fmt.Errorf("the submodule %s: %w", name, err)
	}
	for i, f := range inner.Files {
		inner.Files[i].Path = path.Join(name, f.Path)
	}
	return inner.Files, nil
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

func readBlobs(blobs *bufio.Reader, files []File) error {
	total := 0
	for i, f := range files {
		var id string
		var size int
		if _, err := fmt.Fscanf(blobs, "%s blob %d\n", &id, &size); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		if total += size; size > MaxFileBytes || total > MaxTreeBytes {
			return config.Usagef("%s goes beyond the limit of %d MiB for a file, or %d MiB for all", f.Path, MaxFileBytes>>20, MaxTreeBytes>>20)
		}
		data := make([]byte, size+1) // A newline follows each blob.
		if _, err := io.ReadFull(blobs, data); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		files[i].Data = data[:size]
	}
	return nil
}

// Export writes the files into a folder. All of them count, so it leaves out each .gitignore, which would hide some from Take.
func (s *Snapshot) Export(dest string) error {
	root, err := os.OpenRoot(dest)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, f := range s.Files {
		mode := os.FileMode(0o644)
		if f.Executable {
			mode = 0o755
		}
		if path.Base(f.Path) == ".gitignore" {
			continue
		}
		if err := errors.Join(root.MkdirAll(path.Dir(f.Path), 0o755), root.WriteFile(f.Path, f.Content(), mode)); err != nil {
			return err
		}
	}
	return nil
}
