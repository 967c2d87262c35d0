package fetchtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func (c *Company) write(path, text string, mode os.FileMode) {
	c.t.Helper()
	must(c.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), mode)))
}

// AddFile serves a text at a path.
func (c *Company) AddFile(path, text string) {
	c.t.Helper()
	c.write(filepath.Join(c.Files, path), text, 0o600)
}

// AddChart serves an empty chart, app 1.0.0, from the Helm repository at a path and from the registry as PATH/app.
// The index links to it by its full URL, as Artifactory's do.
func (c *Company) AddChart(path string) {
	c.t.Helper()
	const manifest = "apiVersion: v2\nname: app\nversion: 1.0.0\n"
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	err := files.WriteHeader(&tar.Header{Name: "app/Chart.yaml", Size: int64(len(manifest)), Mode: 0o644})
	_, writeErr := io.WriteString(files, manifest)
	must(c.t, errors.Join(err, writeErr, files.Close(), zipped.Close()))
	c.AddFile(path+"/app-1.0.0.tgz", archive.String())
	c.AddFile(path+"/index.yaml", `{apiVersion: v1, entries: {app: [{apiVersion: v2, name: app, version: 1.0.0, urls: ["https://`+Host+"/"+path+`/app-1.0.0.tgz"]}]}}`)

	chart := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.cncf.helm.config.v1+json")
	chart, err = mutate.AppendLayers(chart, static.NewLayer(archive.Bytes(), "application/vnd.cncf.helm.chart.content.v1.tar+gzip"))
	must(c.t, err)
	// It is pushed past the login.
	backDoor := httptest.NewServer(http.HandlerFunc(c.Registry.ServeHTTP))
	defer backDoor.Close()
	tag, err := name.NewTag(backDoor.Listener.Addr().String() + "/" + path + "/app:1.0.0")
	must(c.t, err)
	must(c.t, remote.Write(tag, chart))
}

// AddRepository serves files as the branch main of a Git repository, by HTTPS and by SSH at /git/NAME.
func (c *Company) AddRepository(name string, files map[string]string) {
	c.t.Helper()
	dir := filepath.Join(c.Repositories, name)
	for path, text := range files {
		c.write(filepath.Join(dir, path), text, 0o600)
	}
	for _, args := range []string{"init --initial-branch=main", "add .", "commit --message=Files"} {
		git := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@" + Host}, strings.Fields(args)...)...)
		git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := git.CombinedOutput(); err != nil {
			c.t.Fatalf("git %s: %v: %s", args, err, out)
		}
	}
}

// Logins are the passwords that a user has stored. An empty one is not stored.
type Logins struct {
	Docker, DockerHelper, HelmRegistry, HelmRepository, Git, Netrc string
	// SSH is set if the server knows the user's key.
	SSH bool
}

// Everywhere has one password in the usual place of each tool.
func Everywhere(password string) Logins {
	return Logins{DockerHelper: password, HelmRepository: password, Git: password, SSH: password == Password}
}

// Environment is that of a user in the company's network, with these logins and none of the real user's.
func (c *Company) Environment(logins Logins) []string {
	c.t.Helper()
	home := c.t.TempDir()
	in := func(name string) string { return filepath.Join(home, name) }
	store := func(password, name, text string) {
		if password != "" {
			c.write(in(name), strings.NewReplacer("PASSWORD", password, "BASIC", Basic(password), "HOST", Host, "USER", User).Replace(text), 0o700)
		}
	}
	c.write(in("docker/config.json"), "{}", 0o600)
	store(logins.Docker, "docker/config.json", `{"auths": {"HOST": {"auth": "BASIC"}}}`)
	store(logins.DockerHelper, "docker/config.json", `{"credHelpers": {"HOST": "company"}}`)
	store(logins.DockerHelper, "bin/docker-credential-company", "#!/bin/sh\necho '{\"Username\": \"USER\", \"Secret\": \"PASSWORD\"}'\n")
	store(logins.HelmRegistry, "helm/registry/config.json", `{"auths": {"HOST": {"auth": "BASIC"}}}`)
	store(logins.HelmRepository, "helm/repositories.yaml", `repositories: [{name: company, url: "https://HOST/charts", username: USER, password: PASSWORD}]`)
	store(logins.Git, "gitconfig", "[credential]\nhelper = store --file "+in("git-credentials")+"\n")
	store(logins.Git, "git-credentials", "https://USER:PASSWORD@HOST\n")
	store(logins.Netrc, "netrc", "machine HOST\n  login USER\n  password PASSWORD\ndefault login anonymous password guest\n")
	// This ssh runs the server's side itself. Its last argument is the command.
	ssh := "#!/bin/sh\necho 'git@" + Host + ": Permission denied (publickey).' >&2\nexit 255\n"
	if logins.SSH {
		ssh = "#!/bin/sh\nfor command; do :; done\ncd '" + c.Repositories + "' && exec sh -c \"$(echo \"$command\" | sed 's,/git/,,')\"\n"
	}
	c.write(in("bin/company-ssh"), ssh, 0o700)
	return []string{
		"HTTPS_PROXY=" + c.Proxy, "HTTP_PROXY=" + c.Proxy, "NO_PROXY=", "no_proxy=", "SSL_CERT_FILE=" + c.CAFile,
		"PATH=" + in("bin") + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"DOCKER_CONFIG=" + in("docker"), "HELM_CONFIG_HOME=" + in("helm"), "NETRC=" + in("netrc"),
		"GIT_CONFIG_GLOBAL=" + in("gitconfig"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ASKPASS=", "GIT_SSH_COMMAND=company-ssh",
	}
}
