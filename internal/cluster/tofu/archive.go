package tofu

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
)

func pack(dir string) ([]byte, error) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	err := errors.Join(files.AddFS(os.DirFS(dir)), files.Close(), zipped.Close())
	return archive.Bytes(), err
}

// unpack keeps the links by which modules share files, and writes nothing outside the folder.
func unpack(archive []byte, dir string) error {
	zipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err = errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for files := tar.NewReader(zipped); err == nil; {
		err = unpackNext(files, root)
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
	return err
}

func unpackNext(files *tar.Reader, root *os.Root) error {
	header, err := files.Next()
	if err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(filepath.Clean(header.Name), 0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	data, err := io.ReadAll(files)
	if err != nil {
		return err
	}
	return root.WriteFile(header.Name, data, header.FileInfo().Mode().Perm())
}
