package fetch

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/bringup-dev/bringup/internal/report/redact"
)

// The two requests of a clone.
const (
	listRefs   = "/info/refs?service=git-upload-pack"
	uploadPack = "/git-upload-pack"
)

// gitRepository returns the URL of the repository that a request clones.
func gitRepository(request *http.Request) (repository string, isGit bool) {
	return strings.CutSuffix(request.URL.String(), gitRequest(request))
}

func gitRequest(request *http.Request) string {
	if request.Method == http.MethodGet {
		return listRefs
	}
	if request.Method == http.MethodPost {
		return uploadPack
	}
	return "\x00"
}

// gitRemote is what the user's Git settings say of a repository.
type gitRemote struct {
	// url is the result of url.*.insteadOf.
	url    string
	header string
	route  route
}

// scpLike is Git's short form of an ssh:// URL.
var scpLike = regexp.MustCompile(`^([^/:]+):/?([^/].*)$`)

func (f *Fetcher) remote(repository string) gitRemote {
	remote, _ := f.remotes.get(repository, func() (remote gitRemote, _ error) {
		remote.url = cmp.Or(f.git("", "ls-remote", "--get-url", "--", repository), repository)
		if !strings.Contains(remote.url, "://") {
			remote.url = scpLike.ReplaceAllString(remote.url, "ssh://$1/$2")
		}
		settings := keyValues(f.git("", "config", "--get-urlmatch", "http", remote.url), " ")
		remote.header = settings["http.extraheader"]
		if words := strings.Fields(remote.header); len(words) > 1 {
			redact.Add(words[len(words)-1])
		}
		remote.route = route{
			proxy: settings["http.proxy"], ca: readText(settings["http.sslcainfo"]),
			certificate: readText(settings["http.sslcert"]), key: readText(cmp.Or(settings["http.sslkey"], settings["http.sslcert"])),
		}
		return remote, nil
	})
	return remote
}

func (f *Fetcher) fromGit(request *http.Request, repository string) (*http.Response, error) {
	if mirrored := f.Mirrored(Git, repository); mirrored != repository {
		repository, request = mirrored, withoutLogin(request)
	}
	remote := f.remote(repository)
	address, err := url.Parse(remote.url)
	if err != nil {
		return nil, failure(request.URL.Host, err)
	}
	switch address.Scheme {
	case "http", "https":
		return f.follow(request, remote.url+gitRequest(request), f.gitByHTTP)
	case "ssh":
		return f.gitBySSH(request, address)
	}
	if remote.url == repository {
		return nil, ErrNotFetching
	}
	// The user's own settings replace it with a folder.
	response, err := bridge(request, f.command(request.Context(), "git", "upload-pack", "--", address.Path))
	if err != nil {
		return nil, failure(request.URL.Host, err)
	}
	return response, nil
}

func (f *Fetcher) gitByHTTP(request *http.Request, address *url.URL) (*http.Response, error) {
	ctx, own := request.Context(), ownLogin(request.Context())
	repository := strings.TrimSuffix(address.String(), gitRequest(request))
	remote := f.remote(repository)
	named, err := url.Parse(repository)
	if err != nil {
		return nil, err
	}
	var configured []credential
	if remote.header != "" {
		configured = append(configured, credential{from: "Git's http.extraHeader", header: remote.header, route: remote.route})
	}
	// A login in the URL has come from url.*.insteadOf.
	if password, has := address.User.Password(); has || address.User.Username() != "" {
		login := usersLogin("that of Git's insteadOf", authn.AuthConfig{Username: address.User.Username(), Password: password})
		login.route = remote.route
		configured = append(configured, login)
	}
	bare := *address
	bare.User = nil
	anonymous := credential{route: remote.route}
	if own.CA+own.Certificate != "" {
		anonymous = own.anonymous()
		anonymous.route.ca += "\n" + remote.route.ca
	}
	owns := own.credentials(address.Host)
	for i := range owns {
		owns[i].route = anonymous.route
	}
	return f.try(attempts{
		address: &bare, missing: hiddenIfRefused, fix: gitFix(address),
		credentials: lazily(
			func() []credential { return withheldInTheClear(ctx, address, configured) },
			just(anonymous),
			func() []credential {
				logins := slices.Clone(withheldInTheClear(ctx, address, f.gitLogins(named)))
				for i := range logins {
					logins[i].route = remote.route
				}
				return logins
			},
			just(owns...),
		),
		send: func(c credential) (*http.Response, error) {
			response, err := f.send(to(request, &bare), c)
			// Some servers refuse with the page on which people log in, or with a redirect to it.
			if err == nil && (response.StatusCode == http.StatusNonAuthoritativeInfo ||
				response.StatusCode/100 == 3 && !strings.HasSuffix(response.Header.Get("Location"), gitRequest(request))) {
				response.StatusCode = http.StatusUnauthorized
			}
			return response, err
		},
	})
}

func gitFix(address *url.URL) string {
	return "give Git a login for " + address.Host + " that 'git ls-remote' uses without asking"
}

// gitLogins are those of .netrc and of Git's credential helpers.
func (f *Fetcher) gitLogins(repository *url.URL) []credential {
	logins, _ := f.logins.get(repository.String(), func() ([]credential, error) {
		logins := netrcLogins(repository.Hostname())
		filled := keyValues(f.git("url="+repository.String()+"\n", "credential", "fill"), "=")
		if filled["password"] != "" {
			logins = append(logins, usersLogin("Git's", authn.AuthConfig{Username: filled["username"], Password: filled["password"]}))
		}
		return logins, nil
	})
	return logins
}

// git asks the user's Git. It fails when it has no answer, so that gives an empty one.
func (f *Fetcher) git(input string, args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	// The folder may hold the files of a bare repository, whose settings could name any program.
	cmd := f.command(ctx, "git", append([]string{"-c", "safe.bareRepository=explicit"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}

// command prepares a program that must not ask the user anything.
func (f *Fetcher) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = f.dir, time.Second
	cmd.Env = slices.Concat(f.environment, []string{"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never"})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func keyValues(text, separator string) map[string]string {
	values := map[string]string{}
	for line := range strings.SplitSeq(text, "\n") {
		key, value, _ := strings.Cut(line, separator)
		values[key] = value
	}
	return values
}
