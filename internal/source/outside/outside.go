// Package outside gets the charts, sources and remote bases that a repository names, by way of the cache.
package outside

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/cache"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

// How long a server's word on what a name means is trusted. A digest or a commit needs none.
const (
	movingLife = 5 * time.Minute
	pinnedLife = 24 * time.Hour
)

const (
	// maxDownload is far above the largest public index.
	maxDownload = 256 << 20
	// maxTime bounds one download.
	maxTime = 5 * time.Minute
)

// Options say how to fetch.
type Options struct {
	// Via knows the mirrors and logins.
	Via *fetch.Fetcher
	// Cache may be nil.
	Cache *cache.Cache
	// Offline asks no server.
	Offline bool
	// Progress, if set, hears of each download as it starts and ends, from one goroutine at a time.
	Progress func(label string, fraction float64)
}

// Store is a repo.Fetcher. It asks for each thing once, however many units name it.
type Store struct {
	Options
	mu          sync.Mutex
	flights     map[string]func() (any, error)
	done, begun int
	shown       float64
}

// New returns a store.
func New(options Options) *Store {
	return &Store{Options: options, flights: map[string]func() (any, error){}}
}

// once runs a function for the first caller with a key. The others get its result.
func once[T any](s *Store, key string, get func() (T, error)) (T, error) {
	s.mu.Lock()
	if s.flights[key] == nil {
		s.flights[key] = sync.OnceValues(func() (any, error) { return get() })
	}
	flight := s.flights[key]
	s.mu.Unlock()
	value, err := flight()
	return value.(T), err
}

// wanted is a thing to fetch.
type wanted struct {
	// what names it for the user, and key for the cache.
	what, key string
	life      time.Duration
	// resolve asks what the name means now. It gives a name for that very content, if the server has one, and how to download it.
	resolve func(ctx context.Context) (exact string, download func() ([]byte, error), err error)
}

// meaning is what the cache holds for a name.
type meaning struct {
	Digest string
	At     time.Time
}

// recall returns the content that a name meant no longer ago than life.
func (s *Store) recall(name string, life time.Duration) (data []byte, digest string) {
	var m meaning
	if text, found := s.Cache.Get("name " + name); !found || json.Unmarshal(text, &m) != nil || life > 0 && time.Since(m.At) > life {
		return nil, ""
	}
	data, _ = s.Cache.Get(m.Digest)
	return data, m.Digest
}

func (s *Store) remember(name, digest string) {
	text, _ := json.Marshal(meaning{digest, time.Now()})
	s.Cache.Put("name "+name, text)
}

// get returns content from the cache, or else from its server.
func (s *Store) get(ctx context.Context, w wanted) ([]byte, error) {
	if s.Offline {
		w.life = 0
	}
	if data, _ := s.recall(w.key, w.life); data != nil {
		return data, nil
	} else if s.Offline {
		return nil, fmt.Errorf("%s is not in the cache, and offline it is %w", w.what, repo.ErrNotFetched)
	}
	s.count(0, 1)
	defer s.count(1, 0)
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	exact, download, err := w.resolve(ctx)
	if err != nil {
		return nil, err
	}
	data, digest := s.recall(exact, 0)
	if data == nil {
		if data, err = download(); err != nil {
			return nil, err
		}
		digest = cache.Digest(data)
		if s.Cache.Put(digest, data); exact != "" {
			s.remember(exact, digest)
		}
	}
	s.remember(w.key, digest)
	return data, nil
}

func (s *Store) count(done, begun int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done, s.begun = s.done+done, s.begun+begun; s.Progress != nil {
		// More may follow, so it is never all.
		s.shown = max(s.shown, float64(s.done)/float64(s.begun+1))
		s.Progress("downloading charts and sources", s.shown)
	}
}

// withAccess gives requests a source's own login, and takes that out of its URL.
func withAccess(ctx context.Context, address string, access repo.Access) (context.Context, string) {
	login := fetch.LoginOf(access.Secret)
	login.Insecure = access.Insecure
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil && parsed.Scheme != "ssh" {
		password, _ := parsed.User.Password()
		login.Username, login.Password = cmp.Or(login.Username, parsed.User.Username()), cmp.Or(login.Password, password)
		parsed.User = nil
		address = parsed.String()
	}
	return fetch.WithLogin(ctx, login), address
}

// download gets a file.
func (s *Store) download(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !strings.HasPrefix(address, "http") {
		return nil, config.Usagef("%q is no HTTP or OCI URL", address)
	}
	response, err := (&http.Client{Transport: s.Via}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	address, _, _ = strings.Cut(address, "?")
	switch response.StatusCode {
	case http.StatusOK:
		return readAll(response.Body)
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s is %w", address, repo.ErrNotFound)
	}
	return nil, fmt.Errorf("%s answered %s", address, response.Status)
}

func readAll(body io.ReadCloser) ([]byte, error) {
	return io.ReadAll(http.MaxBytesReader(nil, body, maxDownload))
}

// lifeOf says how long to trust what a version, tag, branch or digest means. It is 0 for ever.
func lifeOf(ref string) time.Duration {
	switch {
	case strings.HasPrefix(ref, "sha256:") || commitID.MatchString(ref):
		return 0
	case isExact(ref):
		return pinnedLife
	}
	return movingLife
}
