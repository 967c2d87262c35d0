package redact

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
)

// Writer hides the secrets in each write of plain text.
func Writer(w io.Writer) io.Writer { return writer{Unwrap(w)} }

type writer struct{ to io.Writer }

func (w writer) Write(data []byte) (int, error) {
	if _, err := io.WriteString(w.to, Text(string(data))); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Unwrap returns the writer behind a Writer, for text that is redacted already.
func Unwrap(w io.Writer) io.Writer {
	if wrapped, ok := w.(writer); ok {
		return wrapped.to
	}
	return w
}

// Document prepares a value for JSON, XML, a table or any other syntax, which redacting afterwards would break.
// It returns the value with no secret in it, and the writer to encode that to.
func Document[T any](w io.Writer, value T) (io.Writer, T) { return Unwrap(w), Value(value) }

// Value returns a deep copy with no secret in any exported string. A string of a named type is one of a fixed set, and stays.
func Value[T any](value T) T {
	process.hide(reflect.ValueOf(&value).Elem())
	return value
}

// hide redacts in place, and first copies whatever the value shares with its original.
func (r *redactor) hide(v reflect.Value) {
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(r.field(v.String()))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			r.hide(v.Field(i))
		}
	case reflect.Pointer:
		v.Set(r.hidden(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(r.hidden(v.Elem()))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			r.hide(v.Index(i))
		}
	case reflect.Map:
		entries := reflect.MakeMap(v.Type())
		for key, item := range v.Seq2() {
			entries.SetMapIndex(r.hidden(key), r.hidden(item))
		}
		v.Set(entries)
	default:
	}
}

func (r *redactor) hidden(original reflect.Value) reflect.Value {
	v := reflect.New(original.Type()).Elem()
	v.Set(original)
	r.hide(v)
	return v
}

// field numbers the names that differ only in a secret, so that two units never become one.
func (r *redactor) field(original string) string {
	text := r.text(original)
	if text == original || strings.ContainsAny(text, " \n") {
		return text
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.masked[text], original) {
		r.masked[text] = append(r.masked[text], original)
	}
	if i := slices.Index(r.masked[text], original); i > 0 {
		return fmt.Sprintf("%s~%d", text, i+1)
	}
	return text
}
