package ekstest

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"k8s.io/client-go/rest"
)

// Issuer is the OIDC issuer of every cluster.
const Issuer = "https://oidc.eks.example/id/0"

var beforePolicies = regexp.MustCompile(`Version: "1\.3[0-5]"`)

func eksAction(r *http.Request) string {
	switch {
	case r.URL.Path == "/cluster-versions":
		return "DescribeClusterVersions"
	case strings.HasSuffix(r.URL.Path, "/addons"):
		return "CreateAddon"
	case strings.Contains(r.URL.Path, "/addons/"):
		return "DescribeAddon"
	}
	return "DescribeCluster"
}

func (s *Server) eks(action string, r *http.Request) (string, *fault) {
	if action == "DescribeClusterVersions" {
		versions, next := page([]map[string]string{{"clusterVersion": "1.34"}, {"clusterVersion": "1.35"}, {"clusterVersion": "1.36"}}, r.FormValue("nextToken"))
		return toJSON(map[string]any{"clusterVersions": versions, "nextToken": next}), nil
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/clusters/"), "/")
	stack := s.state.stack(name)
	if stack == nil || stack.Status != created || s.gate == nil {
		return "", &fault{http.StatusNotFound, "ResourceNotFoundException", "No cluster found"}
	}
	if action == "CreateAddon" {
		var addon struct{ AddonName string }
		if err := json.NewDecoder(r.Body).Decode(&addon); err != nil {
			return "", refuse("InvalidParameterException", "%v", err)
		}
		s.state.Addons = append(s.state.Addons, addon.AddonName)
		return "{}", nil
	}
	if action == "DescribeAddon" {
		return s.state.describeAddon(path.Base(r.URL.Path))
	}
	vpc := ExistingVPC
	if slices.Contains(stack.made, part{"Vpc", "AWS::EC2::VPC"}) {
		vpc = stack.VPC()
	}
	return toJSON(map[string]any{"cluster": map[string]any{
		"name": stack.Name, "status": "ACTIVE", "endpoint": s.gate.URL, "resourcesVpcConfig": map[string]any{"vpcId": vpc},
		"identity":             map[string]any{"oidc": map[string]any{"issuer": Issuer}},
		"certificateAuthority": map[string]any{"data": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.gate.Certificate().Raw})},
	}}), nil
}

func (s *State) describeAddon(name string) (string, *fault) {
	if !slices.Contains(s.Addons, name) {
		return "", &fault{http.StatusNotFound, "ResourceNotFoundException", "No addon: " + name}
	}
	addon := map[string]any{"addonName": name, "status": "ACTIVE"}
	if states := s.AddonStates[name]; len(states) > 0 {
		addon["status"] = states[0]
		addon["health"] = map[string]any{"issues": []any{map[string]string{"message": "too few replicas"}}}
		s.AddonStates[name] = states[1:]
	}
	return toJSON(map[string]any{"addon": addon}), nil
}

// Serve makes an API server stand as the cluster of every finished stack, behind EKS's check of the bearer token.
// Its changes appear among the calls, as "kubernetes:METHOD PATH".
func (s *Server) Serve(t *testing.T, backend *rest.Config) {
	t.Helper()
	target, err := url.Parse(backend.Host)
	if err != nil {
		t.Fatal(err)
	}
	secure, err := rest.TLSConfigFor(backend)
	if err != nil {
		t.Fatal(err)
	}
	proxy := &httputil.ReverseProxy{
		Transport: &http.Transport{TLSClientConfig: secure}, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: s.hidePolicies,
	}
	gate := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.admit(r) {
			proxy.ServeHTTP(w, r)
		} else {
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
		}
	}))
	gate.Config.ErrorLog = proxy.ErrorLog
	gate.StartTLS()
	t.Cleanup(func() {
		gate.CloseClientConnections()
		gate.Close()
	})
	s.With(func(*State) { s.gate = gate })
}

// hidePolicies takes MutatingAdmissionPolicy out of the discovery of a cluster before 1.36, in which it is switched off.
func (s *Server) hidePolicies(response *http.Response) error {
	var old bool
	s.With(func(state *State) {
		old = slices.ContainsFunc(state.Stacks, func(stack *Stack) bool { return stack.Status == created && beforePolicies.MatchString(stack.Template) })
	})
	if at := response.Request.URL.Path; !old || at != "/apis" && at != "/apis/admissionregistration.k8s.io/v1" {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	// The length stays the same.
	hidden := strings.NewReplacer("MutatingAdmission", "UnservedAdmission", "mutatingadmission", "unservedadmission").Replace(string(body))
	err = errors.Join(err, response.Body.Close())
	response.Body = io.NopCloser(strings.NewReader(hidden))
	return err
}

func (s *Server) admit(r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.RefuseRequests > 0 {
		s.state.RefuseRequests--
		return false
	}
	admitted := slices.ContainsFunc(s.state.Stacks, func(stack *Stack) bool {
		issued, valid := CheckToken(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), stack.Name)
		return stack.Status == created && valid && !issued.Before(s.state.TokensSince)
	})
	if admitted && r.Method != http.MethodGet {
		s.state.Calls = append(s.state.Calls, "kubernetes:"+r.Method+" "+r.URL.Path)
	}
	return admitted
}

// CheckToken accepts a presigned GetCallerIdentity that is under 15 minutes old and whose signature covers the cluster's name.
func CheckToken(token, cluster string) (issued time.Time, valid bool) {
	encoded, prefixed := strings.CutPrefix(token, "k8s-aws-v1.")
	decoded, decodeErr := base64.RawURLEncoding.DecodeString(encoded)
	request, err := http.NewRequest(http.MethodGet, string(decoded), nil)
	if !prefixed || decodeErr != nil || err != nil {
		return issued, false
	}
	given := request.URL.Query()
	request.URL.RawQuery = url.Values{"Action": {"GetCallerIdentity"}, "Version": {"2011-06-15"}, "X-Amz-Expires": {"60"}}.Encode()
	request.Header.Set("x-k8s-aws-id", cluster)
	issued, _ = time.Parse("20060102T150405Z", given.Get("X-Amz-Date"))
	empty := sha256.Sum256(nil)
	credentials := aws.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey, SessionToken: given.Get("X-Amz-Security-Token")}
	expected, _, err := v4.NewSigner().PresignHTTP(context.Background(), credentials, request, hex.EncodeToString(empty[:]), "sts", Region, issued)
	return issued, err == nil && strings.HasSuffix(expected, "X-Amz-Signature="+given.Get("X-Amz-Signature")) && time.Since(issued) < 15*time.Minute
}
