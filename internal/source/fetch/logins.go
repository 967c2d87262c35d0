package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/credentials"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/report/redact"
)

// registryLogins are those of `docker login`, with its helpers, and of `helm registry login`.
func (f *Fetcher) registryLogins(target authn.Resource) []credential {
	logins, _ := f.logins.get(target.String(), func() (logins []credential, _ error) {
		for _, store := range []struct {
			from string
			read func(authn.Resource) (*authn.AuthConfig, error)
		}{{"Docker's", dockerLogin}, {"Helm's", helmRegistryLogin}} {
			if auth, err := store.read(target); err != nil {
				logins = append(logins, credential{from: store.from, unusable: err.Error()})
			} else if *auth != (authn.AuthConfig{}) {
				logins = append(logins, usersLogin(store.from, *auth))
			}
		}
		return logins, nil
	})
	return logins
}

func usersLogin(from string, auth authn.AuthConfig) credential {
	for _, secret := range []string{auth.Password, auth.Auth, auth.IdentityToken, auth.RegistryToken} {
		redact.Add(secret)
	}
	return credential{from: from, auth: auth}
}

func dockerLogin(target authn.Resource) (*authn.AuthConfig, error) {
	login, err := authn.DefaultKeychain.Resolve(target)
	if err != nil {
		return nil, err
	}
	return login.Authorization()
}

func helmRegistryLogin(target authn.Resource) (*authn.AuthConfig, error) {
	file, err := dockerconfig.LoadFromReader(strings.NewReader(readText(helmFile("HELM_REGISTRY_CONFIG", "registry/config.json"))))
	if err != nil {
		return nil, err
	}
	key := target.RegistryStr()
	if key == name.DefaultRegistry {
		key = authn.DefaultAuthKey
	}
	login, err := file.GetAuthConfig(key)
	return &authn.AuthConfig{Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken, RegistryToken: login.RegistryToken}, err
}

// inlineDockerLogin reads a config.json that is not the user's, and so runs no helper that it names.
func inlineDockerLogin(text, host string) authn.AuthConfig {
	var file struct{ Auths map[string]authn.AuthConfig }
	_ = json.Unmarshal([]byte(text), &file) // A placeholder holds no login.
	for server, login := range file.Auths {
		if server = credentials.ConvertToHostname(server); server == host || server == name.DefaultRegistry && host == "docker.io" {
			return login
		}
	}
	return authn.AuthConfig{}
}

// helmFile finds a file of Helm's settings where Helm does.
func helmFile(variable, name string) string {
	home, _ := os.UserHomeDir() // Without one there is no such file.
	settings := filepath.Join(home, ".config")
	if runtime.GOOS == "darwin" {
		settings = filepath.Join(home, "Library", "Preferences")
	}
	dir := cmp.Or(os.Getenv("HELM_CONFIG_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), settings), "helm"))
	return cmp.Or(os.Getenv(variable), filepath.Join(dir, name))
}

// helmRepositoryLogins are those of `helm repo add` for an address's server, that of its own repository first.
func helmRepositoryLogins(address *url.URL) []credential {
	var file struct {
		Repositories []struct{ URL, Username, Password, CAFile, CertFile, KeyFile string }
	}
	path := helmFile("HELM_REPOSITORY_CONFIG", "repositories.yaml")
	if yaml.Unmarshal([]byte(readText(path)), &file) != nil {
		return []credential{{from: "Helm's", unusable: path + " is not a list of repositories"}}
	}
	var own, neighbours []credential
	for _, entry := range file.Repositories {
		known, err := url.Parse(entry.URL)
		if err != nil || known.Scheme != address.Scheme || known.Host != address.Host {
			continue
		}
		password, _ := known.User.Password()
		login := usersLogin("Helm's", authn.AuthConfig{Username: cmp.Or(entry.Username, known.User.Username()), Password: cmp.Or(entry.Password, password)})
		login.route = route{ca: readText(entry.CAFile), certificate: readText(entry.CertFile), key: readText(entry.KeyFile)}
		switch {
		case login == credential{from: login.from}:
		case strings.HasPrefix(address.Path, strings.TrimSuffix(known.Path, "/")+"/"):
			own = append(own, login)
		default:
			neighbours = append(neighbours, login)
		}
	}
	return append(own, neighbours...)
}

// netrcLogins are those of ~/.netrc for one host, which Git uses through curl. Its default entry is for no host in particular.
func netrcLogins(host string) []credential {
	home, _ := os.UserHomeDir() // Without one there is no such file.
	words := strings.Fields(readText(cmp.Or(os.Getenv("NETRC"), filepath.Join(home, ".netrc"))))
	var machine string
	var auth authn.AuthConfig
	for i := 0; i+1 < len(words); i++ {
		switch word, value := words[i], words[i+1]; {
		case word == "default":
			machine = ""
		case word == "machine":
			machine = value
			i++
		case word == "login" && machine == host:
			auth.Username = value
			i++
		case word == "password" && machine == host:
			auth.Password = value
			i++
		}
	}
	if auth.Password == "" {
		return nil
	}
	return []credential{usersLogin("that of .netrc", auth)}
}

// withheldInTheClear keeps the user's logins from a plain-HTTP address outside their network, which a branch may name.
func withheldInTheClear(ctx context.Context, address *url.URL, logins []credential) []credential {
	if len(logins) == 0 || !inTheClear(ctx, address) {
		return logins
	}
	logins = slices.Clone(logins)
	for i := range logins {
		logins[i].unusable = "it would leave your network by plain HTTP"
	}
	return logins
}
