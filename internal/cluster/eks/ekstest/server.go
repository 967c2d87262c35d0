// Package ekstest is an AWS on loopback, for tests of the eks provider. A real API server stands as each of its clusters.
// It has the calls that the provider makes, answers them in pages of two, and fails as a test tells it to.
package ekstest

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The made-up account.
const (
	Account      = "111122223333"
	Region       = "us-east-1"
	AccessKey    = "AKIDMADEUP"
	SecretKey    = "made-up-secret-key"
	SessionToken = "made-up-session-token"
	// WebIdentity is the one OIDC token that STS accepts.
	WebIdentity = "made-up-web-identity"
)

const pageSize = 2

var scope = regexp.MustCompile(`Credential=` + AccessKey + `/\d+/` + Region + `/(\w+)/aws4_request`)

// Server is the fake.
type Server struct {
	URL string

	mu    sync.Mutex
	state State
	gate  *httptest.Server
}

// State is what the account holds, and how it misbehaves.
type State struct {
	Account   string
	Stacks    []*Stack
	Resources []*Resource
	Addons    []string
	// Calls lists each request as its IAM action, such as "eks:DescribeCluster".
	Calls []string

	// Throttle refuses two requests in every three.
	Throttle bool
	// Deny lists actions that the caller may not use.
	Deny []string
	// Hold keeps every stack where it is.
	Hold bool
	// FailCreate makes the next stacks fail, one for each item.
	FailCreate []Failure
	// LoseAnswer lets the next CreateStack take effect, and answers it with an outage.
	LoseAnswer bool
	// AddonStates are what an add-on is, one each time that it is described, before it is ACTIVE.
	AddonStates map[string][]string
	// RefuseRequests is the number of requests that a cluster is still to answer with 401.
	RefuseRequests int
	// Tokens issued before this time have expired.
	TokensSince time.Time
}

// Start starts the fake, and makes it the only AWS that this process and its children know.
func Start(t *testing.T) *Server {
	t.Helper()
	s := &Server{state: State{Account: Account}}
	api := httptest.NewServer(s)
	t.Cleanup(api.Close)
	s.URL = api.URL
	UseEndpoint(t, s.URL)
	return s
}

// UseEndpoint replaces all AWS settings in the environment with an endpoint and made-up credentials, and grants their account.
func UseEndpoint(t *testing.T, url string) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // This restores it afterwards.
			_ = os.Unsetenv(name)
		}
	}
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		// The client that turns a web identity into credentials heeds only the endpoint of STS itself.
		"ENDPOINT_URL_STS": url,
		"ENDPOINT_URL":     url, "EC2_METADATA_DISABLED": "true", "CONFIG_FILE": absent, "SHARED_CREDENTIALS_FILE": absent,
		"REGION": Region, "ACCESS_KEY_ID": AccessKey, "SECRET_ACCESS_KEY": SecretKey,
	} {
		t.Setenv("AWS_"+name, value)
	}
	t.Setenv("BRINGUP_AWS_ACCOUNT", Account)
}

// With reads or changes the state between two requests.
func (s *Server) With(use func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(&s.state)
}

// Calls returns the actions so far.
func (s *Server) Calls() (calls []string) {
	s.With(func(state *State) { calls = slices.Clone(state.Calls) })
	return calls
}

// Remaining returns the names of the stacks that have not been deleted, and the ids of all else.
func (s *Server) Remaining() (names []string) {
	s.With(func(state *State) {
		for _, stack := range state.Stacks {
			if stack.Status != deleted {
				names = append(names, stack.Name)
			}
		}
		for _, resource := range state.Resources {
			names = append(names, resource.ID)
		}
	})
	return names
}

// fault is an error of AWS.
type fault struct {
	status        int
	code, message string
}

func refuse(code, format string, args ...any) *fault {
	return &fault{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	service, action := "sts", r.FormValue("Action")
	match := scope.FindStringSubmatch(r.Header.Get("Authorization"))
	if match != nil {
		service = match[1]
	}
	if service == "eks" {
		action = eksAction(r)
	}
	s.state.Calls = append(s.state.Calls, service+":"+action)
	body, failed := "", s.state.obstacle(service, action, match != nil)
	if failed == nil {
		body, failed = s.answer(service, action, r)
	}
	switch {
	case failed != nil:
		w.Header().Set("X-Amzn-Errortype", failed.code)
		w.WriteHeader(failed.status)
		body = failed.encode(service)
	case service == "ec2":
		body = element(action+"Response", body)
	case service != "eks":
		body = element(action+"Response", element(action+"Result", body)+element("ResponseMetadata", text("RequestId", "1")))
	}
	_, _ = w.Write([]byte(body))
}

func (s *State) obstacle(service, action string, signed bool) *fault {
	switch {
	case !signed && action != "AssumeRoleWithWebIdentity":
		return &fault{http.StatusForbidden, "InvalidClientTokenId", "unknown key or region"}
	case s.Throttle && len(s.Calls)%3 != 0 && service == "ec2":
		return &fault{http.StatusServiceUnavailable, "RequestLimitExceeded", "slow down"}
	case s.Throttle && len(s.Calls)%3 != 0:
		return refuse("Throttling", "slow down")
	case slices.Contains(s.Deny, service+":"+action):
		return &fault{http.StatusForbidden, "AccessDenied", "not allowed to use " + action}
	}
	return nil
}

func (s *Server) answer(service, action string, r *http.Request) (string, *fault) {
	switch service {
	case "sts":
		return s.state.sts(action, r)
	case "cloudformation":
		return s.state.cloudFormation(action, r)
	case "eks":
		return s.eks(action, r)
	case "ec2":
		return s.state.ec2(action, r)
	case "elasticloadbalancing":
		return s.state.balancing(action, r)
	}
	return "", refuse("InvalidAction", "no service %s", service)
}

func (s *State) sts(action string, r *http.Request) (string, *fault) {
	switch {
	case action == "GetCallerIdentity":
		return text("Account", s.Account) + text("Arn", "arn:aws:sts::"+s.Account+":assumed-role/ci/job"), nil
	case action == "AssumeRoleWithWebIdentity" && r.FormValue("WebIdentityToken") == WebIdentity:
		return element("Credentials", text("AccessKeyId", AccessKey)+text("SecretAccessKey", SecretKey)+
			text("SessionToken", SessionToken)+text("Expiration", time.Now().Add(time.Hour).UTC().Format(time.RFC3339))), nil
	}
	return "", refuse("AccessDenied", "not allowed to use %s", action)
}

func (f *fault) encode(service string) string {
	detail := element("Error", text("Code", f.code)+text("Message", f.message))
	switch service {
	case "eks":
		return toJSON(map[string]string{"message": f.message})
	case "ec2":
		return element("Response", element("Errors", detail))
	}
	return element("ErrorResponse", detail)
}

func element(name, content string) string { return "<" + name + ">" + content + "</" + name + ">" }
func text(name, value string) string      { return element(name, html.EscapeString(value)) }

func each(name string, contents []string) string {
	var all strings.Builder
	for _, content := range contents {
		all.WriteString(element(name, content))
	}
	return all.String()
}

func toJSON(value any) string {
	data, _ := json.Marshal(value) // Only maps, slices and strings get here.
	return string(data)
}

// page returns the items that a token asks for, and the next token.
func page[T any](items []T, token string) (part []T, next string) {
	from, _ := strconv.Atoi(token)
	if part = items[min(from, len(items)):]; len(part) > pageSize {
		return part[:pageSize], strconv.Itoa(from + pageSize)
	}
	return part, ""
}

// listing is one page of XML items, and the token of the next.
func listing(list, item string, items []string, token, nextName string) string {
	part, next := page(items, token)
	if next == "" {
		return element(list, each(item, part))
	}
	return element(list, each(item, part)) + text(nextName, next)
}

// numbered returns the values of PREFIX.1, PREFIX.2 and so on, each with a suffix.
func numbered(r *http.Request, prefix, suffix string) (values []string) {
	for i := 1; r.Form.Has(fmt.Sprint(prefix, ".", i, suffix)); i++ {
		values = append(values, r.FormValue(fmt.Sprint(prefix, ".", i, suffix)))
	}
	return values
}
