package objects

import (
	"bytes"
	"compress/zlib"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	fastzlib "github.com/klauspost/compress/zlib"
)

// deflate returns a stream, and room after it as in a pack.
func deflate(t testing.TB, data []byte, level int) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := zlib.NewWriterLevel(&out, level)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(data[:len(data)/2])
	if len(data)%3 == 0 {
		_ = w.Flush() // adds an empty stored block
	}
	_, _ = w.Write(data[len(data)/2:])
	_ = w.Close()
	return append(out.Bytes(), make([]byte, hashSize)...)
}

func sourceFiles(t testing.TB) (texts [][]byte) {
	t.Helper()
	names, _ := filepath.Glob("*.go")
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, text)
	}
	return texts
}

func TestInflateReadsWhatZlibWrites(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	noise, skewed := make([]byte, 70_000), make([]byte, 200_000)
	for i := range noise {
		noise[i] = byte(rng.Uint32())
	}
	for i := range skewed {
		skewed[i] = byte(rng.ExpFloat64() * 6) // rare symbols get codes longer than the table
	}
	texts := append(sourceFiles(t)[:4], nil, []byte("a"), bytes.Repeat([]byte("ab"), 9000), noise, skewed, append(noise[:32000:32000], noise[:32000]...))
	var z inflater
	for i, text := range texts {
		for _, level := range []int{zlib.NoCompression, zlib.HuffmanOnly, zlib.BestSpeed, zlib.BestCompression} {
			stream, got := deflate(t, text, level), make([]byte, len(text)+1)
			if z.inflate(got, stream) || len(text) > 0 && z.inflate(got[2:], stream) {
				t.Errorf("text %d, level %d: a wrong size was accepted", i, level)
			}
			if !z.inflate(got[1:], stream) || !bytes.Equal(got[1:], text) {
				t.Errorf("text %d, level %d: wrong content", i, level)
			}
		}
	}
}

func TestInflateNeverReturnsDamagedContent(t *testing.T) {
	text := sourceFiles(t)[0]
	stream, got := deflate(t, text, zlib.DefaultCompression), make([]byte, len(text))
	var z inflater
	for i := range len(stream) - hashSize {
		if z.inflate(got, stream[:i]) {
			t.Fatalf("accepted a stream cut at %d", i)
		}
		stream[i] ^= 1 << (i % 8)
		if z.inflate(got, stream) && !bytes.Equal(got, text) {
			t.Fatalf("accepted a flipped bit at %d", i)
		}
		stream[i] ^= 1 << (i % 8)
	}
}

func FuzzInflate(f *testing.F) {
	for level := range 3 {
		text := strings.Repeat("func main() { println(42) }\n", 1+20*level) + "Sphinx of black quartz, judge my vow"
		f.Add(deflate(f, []byte(text), level), uint16(len(text)))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint16) {
		var z inflater
		z.inflate(make([]byte, size), data)
		got := make([]byte, len(data))
		if !z.inflate(got, deflate(t, data, int(size%10))) || !bytes.Equal(got, data) {
			t.Fatal("the round trip changed the data")
		}
	})
}

// BenchmarkInflate justifies having our own decoder, on objects of a delta's size and of a file's.
func BenchmarkInflate(b *testing.B) {
	var texts, streams [][]byte
	total := 0
	for _, text := range sourceFiles(b) {
		for _, part := range [][]byte{text, text[:60], text[:150], text[:300]} {
			texts, streams, total = append(texts, part), append(streams, deflate(b, part, zlib.DefaultCompression)), total+len(part)
		}
	}
	var own inflater
	var source bytes.Reader
	library, _ := fastzlib.NewReader(bytes.NewReader(streams[0]))
	for name, inflate := range map[string]func(dst, src []byte) bool{
		"own": own.inflate,
		"klauspost": func(dst, src []byte) bool {
			source.Reset(src)
			_ = library.(fastzlib.Resetter).Reset(&source, nil)
			_, err := io.ReadFull(library, dst)
			return err == nil
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(total))
			for b.Loop() {
				for i := range texts {
					if !inflate(texts[i], streams[i]) {
						b.Fatal("failed")
					}
				}
			}
		})
	}
}
