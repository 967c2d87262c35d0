package outside

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// commit is the tree of one commit of a Git repository, as a .tar.gz.
func (s *Store) commit(from repo.Remote) wanted {
	what := strings.TrimSpace(from.URL + " " + cmp.Or(from.Ref, from.Range))
	return wanted{
		what: what, life: lifeOf(from.Ref), key: fmt.Sprintf("git %q %q %q", s.Via.Mirrored(fetch.Git, from.URL), from.Ref, from.Range),
		resolve: func(ctx context.Context) (string, func() ([]byte, error), error) {
			session, err := s.session(from.URL)
			if err != nil {
				return "", nil, err
			}
			refs, err := session.AdvertisedReferencesContext(ctx)
			if errors.Is(err, transport.ErrRepositoryNotFound) || errors.Is(err, transport.ErrEmptyRemoteRepository) {
				return "", nil, fmt.Errorf("%s is %w", from.URL, repo.ErrNotFound)
			} else if err != nil {
				return "", nil, err
			}
			tip, err := tipOf(refs, from)
			if err != nil {
				return "", nil, err
			}
			return "git " + tip.String(), func() ([]byte, error) { return archiveOf(ctx, session, refs, tip) }, nil
		},
	}
}

// session speaks Git's HTTP protocol, which the fetcher also answers for an ssh:// URL.
func (s *Store) session(address string) (transport.UploadPackSession, error) {
	endpoint, err := transport.NewEndpoint(address)
	if err != nil || !strings.HasPrefix(endpoint.Protocol, "http") && endpoint.Protocol != "ssh" {
		return nil, config.Usagef("%q is no HTTP or SSH URL", address)
	}
	return githttp.NewClient(&http.Client{Transport: anonymous{s.Via}}).NewUploadPackSession(endpoint, nil)
}

// anonymous drops the header that an SSH user's name turns into.
type anonymous struct{ http.RoundTripper }

func (a anonymous) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("Authorization")
	return a.RoundTripper.RoundTrip(request)
}

func tipOf(refs *packp.AdvRefs, from repo.Remote) (plumbing.Hash, error) {
	name := from.Ref
	switch {
	case commitID.MatchString(name):
		return plumbing.NewHash(name), nil
	case from.Range != "":
		var tags []string
		for ref := range refs.References {
			tags = append(tags, strings.TrimPrefix(ref, "refs/tags/"))
		}
		tag, err := newest(tags, from)
		if name = "refs/tags/" + tag; err != nil {
			return plumbing.ZeroHash, err
		}
	case (name == "" || name == "HEAD") && refs.Head != nil:
		return *refs.Head, nil
	}
	for _, full := range []string{strings.TrimSuffix(name, "^{}"), "refs/tags/" + name, "refs/heads/" + name} {
		if hash, found := refs.References[full]; found {
			return hash, nil
		}
	}
	if abbreviated, _ := regexp.MatchString(`^[0-9a-f]{7,}$`, name); abbreviated {
		return plumbing.ZeroHash, fmt.Errorf("%s names a commit by a part of its id, and was %w", from.URL, repo.ErrNotFetched)
	}
	return plumbing.ZeroHash, fmt.Errorf("%s is %w in %s", name, repo.ErrNotFound, from.URL)
}

func archiveOf(ctx context.Context, session transport.UploadPackSession, refs *packp.AdvRefs, tip plumbing.Hash) ([]byte, error) {
	request := packp.NewUploadPackRequest()
	request.Wants = []plumbing.Hash{tip}
	if refs.Capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
		_ = request.Capabilities.Set(capability.Shallow)
	}
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("fetching the commit %s: %w", tip, err)
	}
	defer response.Close()
	objects := memory.NewStorage()
	if err := packfile.UpdateObjectStorage(objects, http.MaxBytesReader(nil, response, maxDownload)); err != nil {
		return nil, fmt.Errorf("fetching the commit %s: %w", tip, err)
	}
	if tag, err := gitobject.GetTag(objects, tip); err == nil {
		tip = tag.Target
	}
	commit, err := gitobject.GetCommit(objects, tip)
	if err != nil {
		return nil, err
	}
	files, err := commit.Files()
	if err != nil {
		return nil, err
	}
	return pack(files)
}

func pack(files *gitobject.FileIter) ([]byte, error) {
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	var size, count int64
	err := files.ForEach(func(file *gitobject.File) error {
		if size, count = size+file.Size, count+1; size > snapshot.MaxTreeBytes || count > snapshot.MaxFiles {
			return fmt.Errorf("a commit was %w whole: %w", repo.ErrNotFetched, errTooLarge)
		}
		if file.Mode == filemode.Symlink {
			return nil
		}
		content, err := file.Reader()
		if err = cmp.Or(err, archive.WriteHeader(&tar.Header{Name: file.Name, Size: file.Size, Mode: 0o644})); err == nil {
			_, err = io.Copy(archive, content)
		}
		return err
	})
	err = errors.Join(err, archive.Close(), zipped.Close())
	return packed.Bytes(), err
}
