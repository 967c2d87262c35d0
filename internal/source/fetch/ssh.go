package fetch

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

// sshDestination matches a user and host that ssh cannot take for an option.
var sshDestination = regexp.MustCompile(`^(\w[\w.-]*@)?[\w:][\w.:-]*$`)

// gitBySSH uses the user's ssh, then the source's own key. Production's deploy key is seldom at hand, so the last resort
// is the same repository by HTTPS.
func (f *Fetcher) gitBySSH(request *http.Request, address *url.URL) (*http.Response, error) {
	logins := []Login{{}}
	if own := ownLogin(request.Context()); strings.Contains(own.Identity, "PRIVATE KEY") {
		logins = append(logins, own)
	}
	var first error
	for _, login := range logins {
		key := attempt{address.String(), credential{header: login.Identity}}
		err := f.refusals.peek(key)
		if err == nil {
			var response *http.Response
			if response, err = f.ssh(request, address, login); err == nil || request.Context().Err() != nil {
				return response, err
			}
			f.refusals.put(key, err)
		}
		first = cmp.Or(first, err)
	}
	web := url.URL{Scheme: "https", Host: address.Hostname(), Path: address.Path}
	if response, err := f.follow(withoutLogin(request), web.String()+gitRequest(request), f.gitByHTTP); err == nil {
		if response.StatusCode == http.StatusOK {
			return response, nil
		}
		_ = response.Body.Close()
	}
	return nil, &Error{Host: address.Host, Refused: true, Reason: fmt.Sprintf("ssh said %q, and HTTPS did not serve it either. Check the name, or %s", first, gitFix(address))}
}

func (f *Fetcher) ssh(request *http.Request, address *url.URL, own Login) (*http.Response, error) {
	destination := strings.TrimPrefix(address.User.Username()+"@"+address.Hostname(), "@")
	if !sshDestination.MatchString(destination) {
		return nil, errors.New("that is not the name of a host")
	}
	if err := refuseMetadata(address.Hostname()); err != nil {
		return nil, err
	}
	args := []string{"-o", "BatchMode=yes", "-o", "ConnectTimeout=10", "-o", "ForwardAgent=no"}
	if own.Identity != "" {
		dir, err := os.MkdirTemp("", "bringup-ssh")
		if err != nil {
			return nil, err
		}
		// ssh has read both by the time that the server answers.
		defer os.RemoveAll(dir)
		key, hosts := filepath.Join(dir, "identity"), filepath.Join(dir, "known_hosts")
		if err := errors.Join(os.WriteFile(key, []byte(own.Identity+"\n"), 0o600), os.WriteFile(hosts, []byte(own.KnownHosts), 0o600)); err != nil {
			return nil, err
		}
		args = append(args, "-i", key, "-o", "IdentitiesOnly=yes", "-o", "UserKnownHostsFile="+hosts)
	}
	if port := address.Port(); port != "" {
		args = append(args, "-p", port)
	}
	path := address.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	// Some servers insist on the quotes that Git always sends.
	args = append(args, destination, "git-upload-pack '"+strings.ReplaceAll(path, "'", `'\''`)+"'")
	program := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), f.git("", "config", "core.sshCommand"), shellescape.Quote(cmp.Or(os.Getenv("GIT_SSH"), "ssh")))
	return bridge(request, f.command(request.Context(), "sh", append([]string{"-c", program + ` "$@"`, "ssh"}, args...)...))
}

// bridge answers one request of Git's HTTP protocol from a git-upload-pack. That always begins with its list of references,
// which is the whole answer to the first request, and no part of the second.
func bridge(request *http.Request, cmd *exec.Cmd) (*http.Response, error) {
	var err error
	if cmd.Stdin, err = wishes(request); err != nil {
		return nil, err
	}
	var said bytes.Buffer
	cmd.Stderr = &said
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	output := &running{Reader: bufio.NewReader(pipe), pipe: pipe, cmd: cmd}
	var refs bytes.Buffer
	lines, ended := pktline.NewScanner(io.TeeReader(output, &refs)), false
	for !ended && lines.Scan() {
		ended = len(lines.Bytes()) == 0
	}
	if !ended {
		_ = output.Close()
		reason, _, _ := strings.Cut(strings.TrimSpace(said.String()), "\n")
		return nil, errors.New(cmp.Or(strings.TrimSpace(reason), "git-upload-pack gave no answer"))
	}
	if request.Method == http.MethodGet {
		return answer(http.StatusOK, "application/x-git-upload-pack-advertisement", "001e# service=git-upload-pack\n0000"+refs.String()), output.Close()
	}
	response := answer(http.StatusOK, "application/x-git-upload-pack-result", "")
	response.Body, response.ContentLength = output, -1
	return response, nil
}

// wishes is what the client wants: nothing, at first.
func wishes(request *http.Request) (io.Reader, error) {
	if request.Method == http.MethodGet {
		return strings.NewReader("0000"), nil
	}
	body, err := request.GetBody()
	if err == nil && request.Header.Get("Content-Encoding") == "gzip" {
		return gzip.NewReader(body)
	}
	return body, err
}

// running is the output of a program.
type running struct {
	io.Reader
	pipe io.Closer
	cmd  *exec.Cmd
}

// Close waits for the program. Its exit code means nothing, since it takes the end of one request for a broken connection.
func (r *running) Close() error {
	_ = r.pipe.Close()
	_ = r.cmd.Wait()
	return nil
}
