package redact

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// logins match the "user:password" of a URL as their second group.
var logins = []*regexp.Regexp{
	// A password that was not escaped may hold any sign. What follows a host's colon is a port, or an image's tag.
	regexp.MustCompile(`(://)([^\s/:@"\[]*:(?:\d*[^\s\d/"][^\s"]*))@`),
	regexp.MustCompile(`(://)([^\s/?"]+)@`),
	// With no scheme, the host tells a login from an image with a digest.
	regexp.MustCompile(`(^|[\s"'=(])([\w.%~-]+:[^\s/"']+)@(?:[\w-]+\.[\w-]|localhost|tcp\()`),
}

var (
	query = regexp.MustCompile(`(://[^\s"'<>?]+\?|[\w/]\?[\w.%-]+=)[^\s"<>]*[^\s"'<>.,:;)\]\\]`)
	// openParameters say which content is meant and how to ask for it.
	openParameters = []string{"ref", "version", "timeout", "submodules", "dryRun", "fieldManager", "fieldValidation", "force", "limit", "ns", "scope", "service"}
)

// hideCredentials hides the login and the query of every URL, known or not.
func hideCredentials(text string) string {
	if strings.Contains(text, "@") {
		for _, login := range logins {
			text = replaceGroup(login, text, 2, func(user string) string {
				if user == "git" {
					return user
				}
				return Mask
			})
		}
	}
	if !strings.Contains(text, "?") {
		return text
	}
	return query.ReplaceAllStringFunc(text, func(match string) string {
		address, rest, _ := strings.Cut(match, "?")
		parameters := strings.Split(rest, "&")
		for i, parameter := range parameters {
			switch name, value, _ := strings.Cut(parameter, "="); {
			case strings.Trim(value, "=") == "":
				parameters[i] = Mask
			case !slices.Contains(openParameters, name):
				parameters[i] = name + "=" + Mask
			}
		}
		return address + "?" + strings.Join(parameters, "&")
	})
}

// Passwords returns those of the URLs in a text.
func Passwords(text string) []string {
	if !strings.Contains(text, "@") {
		return nil
	}
	var found []string
	for _, login := range logins {
		for _, match := range login.FindAllStringSubmatch(text, -1) {
			if _, password, ok := strings.Cut(match[2], ":"); ok {
				found = append(found, password, unescaped(password))
			}
		}
	}
	return found
}

// AddURL learns the user, the password and the query of a URL that is fetched, since errors repeat them without it.
func AddURL(address string) {
	_, rest, ok := strings.Cut(address, "://")
	if !ok {
		rest = address
	}
	var values []string
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		// An @ in the path ends no login.
		if user, password, _ := strings.Cut(rest[:at], ":"); !strings.Contains(user, "/") && !port.MatchString(password) {
			// A parser takes the password for a port, and quotes it up to the first sign that ends a host.
			start, _, _ := strings.Cut(strings.NewReplacer("?", "/", "#", "/").Replace(password), "/")
			values = append(values, user, password, start, unescaped(user)+":"+unescaped(password))
		}
	}
	_, parameters, _ := strings.Cut(rest, "?")
	for parameter := range strings.SplitSeq(parameters, "&") {
		if name, value, named := strings.Cut(parameter, "="); !named {
			values = append(values, name)
		} else if !slices.Contains(openParameters, name) {
			values = append(values, value)
		}
	}
	for _, value := range values {
		if strings.Trim(value, ":") != "git" {
			Add(value, unescaped(value))
		}
	}
}

var port = regexp.MustCompile(`^\d+/`)

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// replaceGroup replaces one group of each match, and leaves the rest of it.
func replaceGroup(pattern *regexp.Regexp, text string, group int, with func(string) string) string {
	for _, match := range slices.Backward(pattern.FindAllStringSubmatchIndex(text, -1)) {
		start, end := match[2*group], match[2*group+1]
		text = text[:start] + with(text[start:end]) + text[end:]
	}
	return text
}
