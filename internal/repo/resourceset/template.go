package resourceset

import (
	"bytes"
	"fmt"
	"strings"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/bringup-dev/bringup/internal/repo/manifest"
)

// compiled is a template that is parsed once and run for each input.
type compiled struct {
	template *template.Template
	current  input
	budget   budget
}

func parse(text string) (*compiled, error) {
	c := &compiled{}
	functions := sprig.HermeticTxtFuncMap()
	functions["inputs"] = func() input { return c.current }
	functions["toYaml"], functions["mustToYaml"], functions["slugify"] = toYAML, toYAML, slugify
	c.budget.charge(functions)
	var err error
	c.template, err = template.New("").Option("missingkey=error").Delims("<<", ">>").Funcs(functions).Parse(text)
	if err == nil {
		countSteps(c.template)
	}
	return c, err
}

func (c *compiled) execute(values input) ([]byte, error) {
	c.current = values
	var out limitedBuffer
	err := c.template.Execute(&out, nil)
	return out.buffer.Bytes(), err
}

// slugify cuts a slug to the length of a label value, between words where it can.
func slugify(text string) string {
	const limit = validation.LabelValueMaxLength
	whole := slug.Make(text)
	if len(whole) <= limit {
		return whole
	}
	if end := strings.LastIndex(whole[:limit+1], "-"); end > 0 {
		return whole[:end]
	}
	return whole[:limit]
}

type limitedBuffer struct{ buffer bytes.Buffer }

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.buffer.Len()+len(data) > manifest.MaxBytes {
		return 0, fmt.Errorf("the template yields more than the limit of %d MiB", manifest.MaxBytes>>20)
	}
	return b.buffer.Write(data)
}
