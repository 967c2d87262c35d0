package fetch

import (
	"sync"
	"time"
)

// memoLife is short enough for a preview to notice a new login.
const memoLife = time.Minute

// memo keeps values for a while. Callers that want the same one at once share the work of making it.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	mu    sync.Mutex
	value V
	until time.Time
}

func (m *memo[K, V]) entry(key K) *entry[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]*entry[V]{}
	}
	if m.entries[key] == nil {
		m.entries[key] = &entry[V]{}
	}
	return m.entries[key]
}

// get makes the value if there is none. A failure is not kept.
func (m *memo[K, V]) get(key K, create func() (V, error)) (V, error) {
	e := m.entry(key)
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Now().Before(e.until) {
		return e.value, nil
	}
	value, err := create()
	if err == nil {
		e.value, e.until = value, time.Now().Add(memoLife)
	}
	return value, err
}

// peek returns the value, or the zero value.
func (m *memo[K, V]) peek(key K) (value V) {
	e := m.entry(key)
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Now().Before(e.until) {
		return e.value
	}
	return value
}

func (m *memo[K, V]) put(key K, value V) {
	e := m.entry(key)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.value, e.until = value, time.Now().Add(memoLife)
}
