package seal

import (
	"encoding/hex"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// cut ends a name of which only the beginning was recorded.
const cut = "…"

// record is an element of one of the rules' sets: a refused packet, or a name that was asked for.
type record struct {
	from netip.Addr
	to   Destination
}

var (
	recordSet = regexp.MustCompile(`(?s)set (ports|hosts|names)_(\w+) \{[^{}]*elements = \{([^}]*)\}`)
	sealChain = regexp.MustCompile(`chain seal \{[^}]*\bdrop\s*\}`)
	// nft repeats the command after its error.
	missingTable = regexp.MustCompile(`No such file or directory.*\s+list table`)
	hostLabel    = regexp.MustCompile(`^[\w-]+$`)
)

// readRecords reads what "nft --numeric list table" prints.
func readRecords(listing string) []record {
	var records []record
	for _, set := range recordSet.FindAllStringSubmatch(listing, -1) {
		for element := range strings.SplitSeq(set[3], ",") {
			element, _, _ = strings.Cut(element, " expires ")
			element, _, _ = strings.Cut(element, " timeout ")
			if r, ok := readRecord(set[1], set[2], strings.Split(strings.TrimSpace(element), " . ")); ok {
				records = append(records, r)
			}
		}
	}
	return records
}

func readRecord(kind, variant string, fields []string) (r record, ok bool) {
	r.from, _ = netip.ParseAddr(fields[0])
	if !r.from.IsValid() || len(fields) < 2 {
		return r, false
	}
	if kind == "names" {
		size, _ := strconv.Atoi(variant)
		digits := strings.TrimPrefix(fields[1], "0x")
		question, _ := hex.DecodeString(strings.Repeat("0", max(0, 2*size-len(digits))) + digits)
		r.to.Name = readName(question)
		return r, r.to.Name != ""
	}
	to, err := netip.ParseAddr(fields[1])
	r.to.Network = single(to)
	if len(fields) > 2 {
		port, _ := strconv.ParseUint(fields[2], 10, 16)
		r.to.Port = uint16(port)
	}
	return r, err == nil
}

// readName decodes the name of a DNS question. It leaves out a label that was cut: part of a secret would not be redacted.
func readName(question []byte) string {
	var labels []string
	for len(question) > 0 && int(question[0]) < len(question) {
		size := int(question[0])
		if size == 0 {
			return strings.Join(labels, ".")
		}
		label := string(question[1 : 1+size])
		if !hostLabel.MatchString(label) {
			return ""
		}
		labels, question = append(labels, label), question[1+size:]
	}
	if len(labels) == 0 {
		return ""
	}
	return strings.Join(labels, ".") + "." + cut
}

var privateDomains = []string{"corp", "example", "home", "internal", "intranet", "invalid", "lan", "local", "localdomain", "private", "test"}

// outsideName tells the name of something outside from that of a Service, which is asked for outside too if it does not exist.
func outsideName(name string, search []string) bool {
	name = strings.ToLower(name)
	dotted := name + "."
	for _, inside := range []string{".svc.", ".cluster.local.", ".in-addr.", ".ip6."} {
		if strings.Contains(dotted, inside) {
			return false
		}
	}
	if slices.ContainsFunc(search, func(domain string) bool { return strings.HasSuffix(name, "."+domain) }) {
		return false
	}
	top := name[strings.LastIndex(name, ".")+1:]
	_, public := publicsuffix.PublicSuffix(top)
	return top != name && (public || top == cut || slices.Contains(privateDomains, top))
}
