package redact

import (
	"regexp"
	"strings"
)

// quotations lists where kustomize and the YAML parsers quote their input. What fails to build is never seen
// as a Secret, so its values are not known. Each entry is the text that leads up to a quotation, and the quotation's shape.
var quotations = []quotation{
	quoting("with config: `", "(?s)(.*)`"),
	quoting("[patch: ", `("(?:[^"\\]|\\.)*"?)`),
	quoting("literal sources [", `(?s)(.*)\]`),
	quoting("invalid literal source ", `(?s)(.*), expected key=value`),
	quoting("generator &{", `(?s)(.*)\}: `),
	quoting(": line [", `([\d ]*)\] has invalid utf8`),
	quoting("has invalid utf8 bytes : ", `(.*)`),
	quoting("is out of bounds for value ", `(?s)(.*)`),
	quoting("must specify one of patch and path in", `(?s)\s(.*)`),
	quoting("patch and path can't be set at the same time", `(?s)\s(.*)`),
	quoting("must specify a target for patch ", `(?s)(.*)`),
	quoting("`: decoding ", `(?s)(.*)`),
	// A patch that cannot be parsed is tried as a file's name.
	quoting("`: open ", `(?s)(.*[:{\n].*): file does not exist`),
	quoting("`: evalsymlink failure on ", `(?s)('[^']*[:{\n].*)`),
	quoting("patch appears to be empty; ", `(?s).*?(?:JsonOp|Patch)=(.*)`),
	quoting("empty item at ", `(?s).*? in object (.*)`),
	quoting("expected 1 resource, found ", `\d+ in (.*)`),
	quoting("node contents:", `(?s)\s(.*)`),
	quoting("invalid map key: ", `(.*)`),
	quoting("unsupported map key of type: ", `.*?, key: (.*)`),
	quoting("unknown anchor '", `(.*)' referenced`),
	quoting("cannot unmarshal !", "\\S+ `((?s).*?)` into "),
	quoting("cannot decode !", "\\S+ `((?s).*?)` as a "),
	quoting("kustomize: ", wholeObject),
	quoting("kustomize build failed: ", wholeObject),
}

const wholeObject = `(?s).*?((?:\{"apiVersion"|\bapiVersion: |\bmap\[).*)`

type quotation struct {
	lead    string
	pattern *regexp.Regexp
}

func quoting(lead, shape string) quotation {
	return quotation{lead, regexp.MustCompile(regexp.QuoteMeta(lead) + shape)}
}

func hideQuotations(text string) string {
	for _, q := range quotations {
		if strings.Contains(text, q.lead) {
			text = replaceGroup(q.pattern, text, 1, func(string) string { return Mask })
		}
	}
	return text
}
