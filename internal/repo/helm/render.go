package helm

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"embed"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/bringup-dev/bringup/internal/source/cache"
)

// Render returns what a chart gives for a job. An error is a failure of this machine; the chart's own is a Fault.
func Render(ctx context.Context, kept *cache.Cache, chart *Chart, job Job) (*Result, error) {
	text, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	entry := newEntry(chart, text)
	if sealed, found := kept.Get(entry.name); found {
		if result := entry.open(sealed); result != nil {
			return result, nil
		}
	}
	result, err := inWorker(ctx, request{chart, text})
	if err == nil && kept != nil && (result.Fault == nil || result.Fault.Stage != Limit) {
		kept.Put(entry.name, entry.seal(result))
	}
	return result, err
}

//go:embed *.go
var ownSource embed.FS

// edition changes with this package's code and with any library, so that no result outlives what made it.
var edition = sync.OnceValue(func() []byte {
	sum := sha256.New()
	files, _ := ownSource.ReadDir(".")
	for _, file := range files {
		text, _ := ownSource.ReadFile(file.Name())
		sum.Write(text)
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			_, _ = fmt.Fprintln(sum, module.Path, module.Version)
		}
	}
	return sum.Sum(nil)
})

// entry is a result's place in the cache. A result may hold secrets from the values, so it is encrypted with a
// key that only the same values give.
type entry struct {
	name   string
	cipher cipher.AEAD
}

func newEntry(chart *Chart, job []byte) entry {
	key := sha256.Sum256(bytes.Join([][]byte{edition(), []byte(chart.Digest), job}, nil))
	block, _ := aes.NewCipher(key[:]) // The key has the right length.
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return entry{"rendered " + cache.Digest(key[:]), aead}
}

func (e entry) seal(result *Result) []byte {
	var plain bytes.Buffer
	_ = gob.NewEncoder(&plain).Encode(result) // It came as a gob.
	return e.cipher.Seal(nil, nil, plain.Bytes(), nil)
}

func (e entry) open(sealed []byte) *Result {
	var result Result
	if plain, err := e.cipher.Open(sealed[:0], nil, sealed, nil); err != nil || gob.NewDecoder(bytes.NewReader(plain)).Decode(&result) != nil {
		return nil
	}
	return &result
}
