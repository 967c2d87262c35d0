package rule

import "strings"

// Page is where Reference is published.
const Page = "https://github.com/bringup-dev/bringup/blob/main/docs/rules.md"

// URL leads to a rule's entry. It is empty for an id that is no rule.
func URL(id string) string {
	if _, known := examples[id]; !known {
		return ""
	}
	return Page + "#" + id
}

// Reference is the page of all rules, in Markdown.
func Reference() string {
	var page strings.Builder
	page.WriteString(`# Rules

Each finding names one of these. Any can be [waived, lowered or raised](check.md#adopting-it-step-by-step).
This page is the output of ` + "`bringup rules`.\n")
	for _, id := range IDs() {
		page.WriteString("\n## `" + id + "`\n\n" + docs[id] + "\n\n- **Example:** " + examples[id].fault + "\n- **Fix:** " + examples[id].fix + "\n")
	}
	return page.String()
}
