package reference

import "strings"

// Near reports whether a name looks like a slip for another: it is misspelt, or one has more words at either end.
func Near(name, other string) bool {
	return Misspelt(name, other) || extends(name, other) || extends(other, name)
}

func extends(long, short string) bool {
	more := len(long) - len(short)
	return more > 1 && (long[:len(short)] == short && long[len(short)] == '-' || long[more:] == short && long[more-1] == '-')
}

// Misspelt reports whether one slip of the hand turns a name into another: a letter too many, too few, wrong or out of turn.
// Names that differ in a digit, or in a short word as db-ro and db-rw do, are those of siblings.
func Misspelt(name, other string) bool {
	if len(name) < len(other) {
		name, other = other, name
	}
	if len(name)-len(other) > 1 || len(name) < 4 || name == other {
		return false
	}
	at := 0
	for at < len(other) && name[at] == other[at] {
		at++
	}
	start := strings.LastIndexByte(name[:at], '-') + 1
	word, _, _ := strings.Cut(name[start:], "-")
	switch {
	case isDigit(name[at]):
		return false
	case len(name) > len(other):
		return name[at+1:] == other[at:]
	case name[at+1:] == other[at+1:]:
		return !isDigit(other[at]) && (len(word) > 3 || name[at] == '-' || other[at] == '-')
	}
	return name[at] == other[at+1] && name[at+1] == other[at] && name[at+2:] == other[at+2:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
