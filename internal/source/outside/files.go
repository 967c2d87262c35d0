package outside

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// Files gets a Git repository, an OCI artifact or a single file.
func (s *Store) Files(ctx context.Context, from repo.Remote) (*snapshot.Snapshot, error) {
	ctx, from.URL = withAccess(ctx, from.URL, from.Access)
	var w wanted
	switch {
	case from.File:
		what, _, _ := strings.Cut(from.URL, "?")
		w = wanted{what: what, key: "file " + s.Via.Mirrored(fetch.Git, from.URL), life: movingLife,
			resolve: func(ctx context.Context) (string, func() ([]byte, error), error) {
				return "", func() ([]byte, error) { return s.download(ctx, from.URL) }, nil
			}}
		for step := range strings.SplitSeq(what, "/") {
			if isExact(step) {
				w.life = pinnedLife
			}
		}
	case strings.HasPrefix(from.URL, "oci://"):
		w = s.artifact(from)
	default:
		w = s.commit(from)
	}
	return once(s, "files "+w.key, func() (*snapshot.Snapshot, error) {
		data, err := s.get(ctx, w)
		if err != nil {
			return nil, err
		}
		if from.File {
			return snapshot.Of([]snapshot.File{{Path: repo.RemoteFile, Data: data}}), nil
		}
		files, err := unpack(data)
		if err != nil {
			return nil, fmt.Errorf("%s was %w whole: %w", w.what, repo.ErrNotFetched, err)
		}
		return files, nil
	})
}

var errTooLarge = fmt.Errorf("it goes beyond the limit of %d files, or of %d MiB", snapshot.MaxFiles, snapshot.MaxTreeBytes>>20)

// unpack reads the plain files of a .tar.gz into memory.
func unpack(data []byte) (*snapshot.Snapshot, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: unzipped, N: snapshot.MaxTreeBytes}
	var files []snapshot.File
	for archive := tar.NewReader(limited); ; {
		header, err := archive.Next()
		if err == nil && header.Typeflag == tar.TypeReg && fs.ValidPath(path.Clean(header.Name)) {
			file := snapshot.File{Path: path.Clean(header.Name)}
			file.Data, err = io.ReadAll(archive)
			files = append(files, file)
		}
		switch {
		case limited.N <= 0 || len(files) > snapshot.MaxFiles:
			return nil, errTooLarge
		case errors.Is(err, io.EOF):
			return snapshot.Of(files), nil
		case err != nil:
			return nil, err
		}
	}
}
