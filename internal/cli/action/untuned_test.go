package action

import (
	"slices"
	"testing"
)

func TestUntunedIsForTheCommandsThatMakeACluster(t *testing.T) {
	in, err := readInputs(`{"command": "gate", "untuned": "true"}`)
	if err != nil || !slices.Contains(in.args(), "--untuned=true") {
		t.Errorf("%v: %v", in.args(), err)
	}
	if _, err := readInputs(`{"command": "check", "untuned": "true"}`); err == nil {
		t.Error("check took it")
	}
}
