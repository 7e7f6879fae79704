package index

// recent remembers the last few results of some work. The zero value is ready.
type recent[K comparable, V any] struct {
	keys   [recentResults]K
	values [recentResults]V
	puts   int
}

const recentResults = 16

func (r *recent[K, V]) get(key K) (value V, ok bool) {
	for i := range min(r.puts, recentResults) {
		if r.keys[i] == key {
			return r.values[i], true
		}
	}
	return value, false
}

func (r *recent[K, V]) put(key K, value V) {
	i := r.puts % recentResults
	r.keys[i] = key
	r.values[i] = value
	r.puts++
}
