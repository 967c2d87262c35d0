package serve

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/snapshot"
)

// packGit answers a shallow clone of one commit that has no parent. The same content gives the same commit.
func packGit(tree *repo.Tree) (location, digest string, files []file, err error) {
	store := memory.NewStorage()
	root, err := storeFolder(store, tree.Snapshot.Files, "")
	if err != nil {
		return "", "", nil, err
	}
	author := gitobject.Signature{Name: "bringup", When: time.Unix(0, 0).UTC()}
	commit, err := storeObject(store, &gitobject.Commit{Author: author, Committer: author, Message: "Working tree", TreeHash: root})
	if err != nil {
		return "", "", nil, err
	}

	var refs, pack bytes.Buffer
	const branch = "refs/heads/" + Branch
	err = errors.Join(
		pktline.NewEncoder(&refs).EncodeString("# service=git-upload-pack\n", pktline.FlushString,
			commit.String()+" HEAD\x00shallow symref=HEAD:"+branch+"\n", commit.String()+" "+branch+"\n", pktline.FlushString),
		// An empty list of shallow commits, then "nothing in common".
		pktline.NewEncoder(&pack).EncodeString(pktline.FlushString, "NAK\n"),
	)
	if err == nil {
		_, err = packfile.NewEncoder(&pack, store, false).Encode(slices.Collect(maps.Keys(store.Objects)), 0)
	}
	location = "/git/" + tree.Name
	return location, "sha1:" + commit.String(),
		[]file{{location + "/git-upload-pack", pack.Bytes()}, {location + "/info/refs", refs.Bytes()}}, err
}

// storeFolder stores the files, which all start with the prefix.
func storeFolder(store *memory.Storage, files []snapshot.File, prefix string) (plumbing.Hash, error) {
	var entries []gitobject.TreeEntry
	folders := map[string][]snapshot.File{}
	for _, f := range files {
		name, _, nested := strings.Cut(strings.TrimPrefix(f.Path, prefix), "/")
		if nested {
			folders[name] = append(folders[name], f)
			continue
		}
		blob := &plumbing.MemoryObject{}
		blob.SetType(plumbing.BlobObject)
		_, writeErr := blob.Write(f.Content())
		hash, err := store.SetEncodedObject(blob)
		if err := errors.Join(writeErr, err); err != nil {
			return plumbing.ZeroHash, err
		}
		mode := filemode.Regular
		if f.Executable {
			mode = filemode.Executable
		}
		entries = append(entries, gitobject.TreeEntry{Name: name, Mode: mode, Hash: hash})
	}
	for name, inside := range folders {
		hash, err := storeFolder(store, inside, prefix+name+"/")
		if err != nil {
			return plumbing.ZeroHash, err
		}
		entries = append(entries, gitobject.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash})
	}
	sort.Sort(gitobject.TreeEntrySorter(entries))
	return storeObject(store, &gitobject.Tree{Entries: entries})
}

func storeObject(store *memory.Storage, object gitobject.Object) (plumbing.Hash, error) {
	encoded := store.NewEncodedObject()
	if err := object.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return store.SetEncodedObject(encoded)
}
