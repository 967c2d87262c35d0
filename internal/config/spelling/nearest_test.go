package spelling

import "testing"

func TestHint(t *testing.T) {
	choices := []string{"production", "staging", "provider"}
	for word, want := range map[string]string{"prodcution": "production", "STAGING": "staging", "providers": "provider", "qa": "", "": ""} {
		if got := Near(word, choices); got != want {
			t.Errorf("Near(%q) = %q, want %q", word, got, want)
		}
	}
	if got := Hint("a", nil); got != "" {
		t.Errorf("a hint with no choices: %q", got)
	}
}
