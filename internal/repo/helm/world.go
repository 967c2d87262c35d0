package helm

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"text/template"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// world is what a template may know beyond its values. It is the same on every machine and in every run.
type world struct {
	kubernetes string
	served     []string
	seed       uint64
	random     *rand.Rand

	// asked holds the APIs that were asked for, and lookups and draws count the calls that a cluster would answer differently.
	asked          map[string]bool
	lookups, draws int
	// lookedUp holds the templates that used lookup, if they are traced.
	lookedUp map[string]bool
}

func newWorld(job Job, seed uint64) *world {
	return &world{kubernetes: job.Kubernetes, served: job.Served, seed: seed, random: rand.New(rand.NewPCG(seed, 0)),
		asked: map[string]bool{}, lookedUp: map[string]bool{}}
}

func (w *world) functions() template.FuncMap {
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	from := func(alphabet string) func(int) string {
		return func(length int) string { return w.draw(alphabet, length) }
	}
	pem := func(label string) string {
		return fmt.Sprintf("-----BEGIN %s-----\n%s\n-----END %[1]s-----\n", label, w.draw(letters, 64))
	}
	// Real keys take a second to make, and nothing here uses them.
	certificate := func(...any) struct{ Cert, Key string } {
		return struct{ Cert, Key string }{pem("CERTIFICATE"), pem("RSA PRIVATE KEY")}
	}
	bcrypt := func(string) string { return "$2a$10$" + w.draw(letters, 53) }
	functions := template.FuncMap{
		"lookup": func(_, _, _, _ string) map[string]any {
			w.lookups++
			return map[string]any{}
		},
		"now": func() time.Time {
			w.draws++
			return time.Date(2000+int(w.seed), time.Month(w.seed), int(w.seed), int(w.seed), int(w.seed), int(w.seed), 0, time.UTC)
		},
		"randAlphaNum": from(letters + digits), "randAlpha": from(letters), "randNumeric": from(digits), "randAscii": from(letters + digits),
		"randBytes": func(length int) string { return base64.StdEncoding.EncodeToString([]byte(w.draw(letters, length))) },
		"randInt": func(least, bound int) int {
			w.draws++
			return least + w.random.IntN(bound-least)
		},
		"shuffle": func(text string) string {
			runes := []rune(text)
			w.draws++
			w.random.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
			return string(runes)
		},
		"uuidv4": func() string {
			hex := w.draw(digits+"abcdef", 30)
			return hex[:8] + "-" + hex[8:12] + "-4" + hex[12:15] + "-8" + hex[15:18] + "-" + hex[18:]
		},
		"bcrypt":        bcrypt,
		"htpasswd":      func(user, password string) string { return user + ":" + bcrypt(password) },
		"genPrivateKey": func(string) string { return pem("PRIVATE KEY") },
		// Sprig gives these in the random order of a map.
		"keys": func(mappings ...map[string]any) (keys []string) {
			for _, mapping := range mappings {
				keys = append(keys, slices.Sorted(maps.Keys(mapping))...)
			}
			return append([]string{}, keys...)
		},
		"values": func(mapping map[string]any) []any {
			values := []any{}
			for _, key := range slices.Sorted(maps.Keys(mapping)) {
				values = append(values, mapping[key])
			}
			return values
		},
		"bringupLookups": func() int { return w.lookups },
		"bringupTrace": func(name string, before int) string {
			w.lookedUp[name] = w.lookedUp[name] || w.lookups > before
			return ""
		},
	}
	for _, name := range strings.Fields("genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey") {
		functions[name] = certificate
	}
	functions["buildCustomCert"] = func(cert, key string) struct{ Cert, Key string } {
		plainCert, _ := base64.StdEncoding.DecodeString(cert)
		plainKey, _ := base64.StdEncoding.DecodeString(key)
		return struct{ Cert, Key string }{string(plainCert), string(plainKey)}
	}
	return functions
}

func (w *world) draw(alphabet string, length int) string {
	w.draws++
	text := make([]byte, max(length, 0))
	for i := range text {
		text[i] = alphabet[w.random.IntN(len(alphabet))]
	}
	return string(text)
}

// traceTemplates has each template of a chart tell whether it used lookup.
func traceTemplates(chart *helmchart.Chart) {
	chart.Templates = slices.Clone(chart.Templates)
	for i, file := range chart.Templates {
		if !strings.HasPrefix(path.Base(file.Name), "_") {
			chart.Templates[i] = &common.File{Name: file.Name, Data: fmt.Appendf(nil, "{{$bringup := bringupLookups}}%s{{bringupTrace %q $bringup}}",
				file.Data, path.Join(chart.ChartFullPath(), file.Name))}
		}
	}
	for _, sub := range chart.Dependencies() {
		traceTemplates(sub)
	}
}
