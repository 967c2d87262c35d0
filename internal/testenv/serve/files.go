package serve

import (
	"net/http"
	"regexp"
	"strconv"
	"sync"
)

// contentTypes gives the media type of the paths that match each pattern.
var contentTypes = map[*regexp.Regexp]string{
	regexp.MustCompile(`/info/refs$`):       "application/x-git-upload-pack-advertisement",
	regexp.MustCompile(`/git-upload-pack$`): "application/x-git-upload-pack-result",
	regexp.MustCompile(`/manifests/[^/]+$`): manifestType,
}

// Files serves the trees that have been published.
type Files struct {
	files sync.Map // path → []byte
}

// Publish serves the trees in place of their earlier content. What is named by its digest stays, for a fetch that is under way.
func (f *Files) Publish(packed *Packed) {
	for _, file := range packed.files {
		f.files.Store(file.path, file.data)
	}
}

func (f *Files) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, found := f.files.Load(r.URL.Path)
	if !found {
		if r.URL.Path != "/v2/" {
			http.NotFound(w, r)
		}
		return
	}
	for pattern, mediaType := range contentTypes {
		if pattern.MatchString(r.URL.Path) {
			w.Header().Set("Content-Type", mediaType)
		}
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(data.([]byte))))
	_, _ = w.Write(data.([]byte)) // Flux reports a response that was cut short.
}
