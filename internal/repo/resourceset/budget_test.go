package resourceset

import (
	"strings"
	"testing"
)

func TestATemplateThatWouldRunForEverIsStopped(t *testing.T) {
	for text, stopped := range map[string]bool{
		`<< range until 100 >><< range 100 >><< end >><< end >>`:             false,
		`<< range until 100000 >><< range until 100000 >><< end >><< end >>`: true,
		`<< if true >><< range 9000000000 >><< end >><< end >>`:              true,
		`<< $a := "a" >><< range 60 >><< $a = print $a $a >><< end >>`:       true,
		`<< $a := list 1 >><< range 60 >><< $a = concat $a $a >><< end >>`:   true,
	} {
		compiled, err := parse(text)
		if err == nil {
			_, err = compiled.execute(input{})
		}
		if stopped != (err != nil) || stopped && !strings.Contains(err.Error(), "steps") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
