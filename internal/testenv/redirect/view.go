package redirect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/object"
)

// view is the API server as source-controller sees it. Requests keep the rights of that controller's service account.
type view struct {
	*Redirector
	server    *url.URL
	transport http.RoundTripper
	users     sync.Map // token → authenticationv1.UserInfo
}

func newView(r *Redirector) (*view, error) {
	server, _, serverErr := rest.DefaultServerUrlFor(r.client.Config)
	transport, err := rest.TransportFor(r.client.Config)
	return &view{Redirector: r, server: server, transport: transport}, errors.Join(serverErr, err)
}

var errNobody = errors.New("the token is no service account's")

func (v *view) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	user, err := v.identify(r.Context(), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if errors.Is(err, errNobody) {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	ofSources := strings.Contains(r.URL.Path, "/apis/"+object.SourceGroup+"/")
	if err == nil && ofSources && r.Method == http.MethodPatch {
		err = v.restoreMessages(r)
	}
	if err != nil {
		unavailable(w, r, err)
		return
	}
	forwarder := httputil.ReverseProxy{
		Transport: v.transport, ErrorHandler: unavailable, ErrorLog: log.New(io.Discard, "", 0),
		// It impersonates, since the way to a cloud's API server may take only bringup's own credentials.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(v.server)
			r.Out.Header = http.Header{
				authenticationv1.ImpersonateUserHeader: {user.Username}, authenticationv1.ImpersonateGroupHeader: user.Groups,
			}
			for _, header := range []string{"Accept", "Content-Type", "User-Agent"} {
				r.Out.Header[header] = r.In.Header[header]
			}
		},
	}
	if ofSources {
		forwarder.ModifyResponse = v.rewriteAnswer
	}
	forwarder.ServeHTTP(w, r)
}

// unavailable has the client try again soon, since the API server may be restarting.
func unavailable(w http.ResponseWriter, _ *http.Request, err error) {
	w.Header().Set("Retry-After", "1")
	http.Error(w, err.Error(), http.StatusServiceUnavailable)
}

func (v *view) identify(ctx context.Context, token string) (authenticationv1.UserInfo, error) {
	if user, known := v.users.Load(token); known {
		return user.(authenticationv1.UserInfo), nil
	}
	if token == "" {
		return authenticationv1.UserInfo{}, errNobody
	}
	review, err := v.client.AuthenticationV1().TokenReviews().Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.UserInfo{}, err
	}
	if !review.Status.Authenticated || review.Status.User.Username == "" {
		return authenticationv1.UserInfo{}, errNobody
	}
	v.users.Store(token, review.Status.User)
	return review.Status.User, nil
}

// rewriteAnswer rewrites an object, a list, or the events of a watch.
func (v *view) rewriteAnswer(response *http.Response) error {
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		return nil
	}
	original := response.Body
	if response.Request.URL.Query().Has("watch") {
		rewritten, events := io.Pipe()
		response.Body, response.ContentLength = rewritten, -1
		response.Header.Del("Content-Length")
		go func() { _ = events.CloseWithError(v.copyRewritten(events, original)) }()
		return nil
	}
	var body bytes.Buffer
	err := v.copyRewritten(&body, original)
	setBody(response, body.Bytes())
	return err
}

func (v *view) copyRewritten(to io.Writer, from io.ReadCloser) error {
	defer from.Close()
	decoder, encoder := json.NewDecoder(from), json.NewEncoder(to)
	decoder.UseNumber()
	for {
		var value map[string]any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, fields := range append(object.Maps(value, "items"), value, object.Map(value, "object")) {
			v.rewrite(&unstructured.Unstructured{Object: fields})
		}
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
}

// restoreMessages keeps the aliases out of the conditions that source-controller writes.
func (v *view) restoreMessages(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	var patch map[string]any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if decoder.Decode(&patch) == nil {
		for _, condition := range object.Maps(patch, "status", "conditions") {
			if message := object.String(condition, "message"); message != "" {
				condition["message"] = v.restore(message)
			}
		}
		body, err = json.Marshal(patch)
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return err
}
