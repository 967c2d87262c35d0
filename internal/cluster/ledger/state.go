package ledger

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// WriteState replaces a private JSON file in one step, so that a crash leaves the old one or the new.
func WriteState(path string, state any) error {
	data, err := json.MarshalIndent(state, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// ReadState reads a JSON file whose field "version" is at most newest.
func ReadState(path string, newest int, state any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head struct{ Version int }
	err = json.Unmarshal(data, &head)
	switch {
	case err != nil:
	case head.Version > newest:
		return fmt.Errorf("%s has version %d, from a newer bringup: use that one", path, head.Version)
	case head.Version < 1:
		return fmt.Errorf("%s has no version", path)
	default:
		err = json.Unmarshal(data, state)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}
