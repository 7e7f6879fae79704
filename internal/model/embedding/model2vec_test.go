package embedding

import (
	"encoding/binary"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const wordPiece = `{"normalizer": {"type": "BertNormalizer", "lowercase": true}, "pre_tokenizer": {"type": "BertPreTokenizer"},
	"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "vocab": {"[UNK]": 0, "cafe": 1, "escap": 2, "##ing": 3}}}`

// tinyModel has two vectors, which four tokens share with their own weights.
func tinyModel() map[string][]byte {
	const header = `{"embeddings": {"dtype": "F32", "shape": [2, 2], "data_offsets": [0, 16]},
		"weights": {"dtype": "F32", "shape": [4], "data_offsets": [16, 32]}, "mapping": {"dtype": "I32", "shape": [4], "data_offsets": [32, 48]}}`
	file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	file, _ = binary.Append(file, binary.LittleEndian, []float32{1, 0, 0, 1, 100, 3, 1, 3})
	file, _ = binary.Append(file, binary.LittleEndian, []int32{0, 0, 1, 1})
	return map[string][]byte{tokenizerFile: []byte(wordPiece), tensorFile: file, "config.json": []byte("{}")}
}

func expectTinyModel(t *testing.T, o Options) {
	t.Helper()
	e, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	got, err := e.Queries(t.Context(), []string{"Escaping, CAFÉ walrus!", "walrus"})
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }
	if err != nil || !slices.EqualFunc(slices.Concat(got...), []float32{0.6, 0.8, 0, 0}, near) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestModel2VecFromAFolder(t *testing.T) {
	dir := t.TempDir()
	for name, data := range tinyModel() {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expectTinyModel(t, Options{Source: dir})
}

func TestModel2VecByNameIsDownloadedOnce(t *testing.T) {
	cdn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token reached another host")
		}
		_, _ = w.Write(tinyModel()[path.Base(r.URL.Path)])
	}))
	defer cdn.Close()
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/example/tiny/resolve/") || r.Header.Get("Authorization") != "Bearer t0ken" {
			http.NotFound(w, r)
			return
		}
		http.Redirect(w, r, cdn.URL+r.URL.Path, http.StatusFound)
	}))
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_TOKEN", "t0ken")
	t.Setenv("HF_HUB_OFFLINE", "")
	o := Options{Source: "example/tiny", CacheDir: t.TempDir()}
	if _, err := Open(t.Context(), Options{Source: "example/absent", CacheDir: o.CacheDir}); err == nil {
		t.Error("an absent model opened")
	}
	expectTinyModel(t, o)
	hub.Close()
	expectTinyModel(t, o)
}

func FuzzModel2Vec(f *testing.F) {
	f.Add(tinyModel()[tokenizerFile], tinyModel()[tensorFile], "escaping")
	f.Add([]byte(`{"pre_tokenizer": {"type": "Metaspace", "replacement": "_"}, "model": {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0], ["_a", -1], ["b", -2]]}}`), tinyModel()[tensorFile], "ab")
	f.Add([]byte(`{"pre_tokenizer": {"type": "ByteLevel"}, "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}}`), tinyModel()[tensorFile], "ab")
	f.Fuzz(func(t *testing.T, tokenizer, tensors []byte, text string) {
		m, err := parseModel2Vec(tokenizer, tensors)
		if err != nil {
			return
		}
		if got, err := m.Queries(t.Context(), []string{text}); err != nil || len(got[0]) != m.vectors.columns {
			t.Errorf("got %v, %v", got, err)
		}
	})
}
