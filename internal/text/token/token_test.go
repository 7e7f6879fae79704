package token

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func words[T Text](text T) []string {
	var out []string
	Scan(new(Scanner), text, func(word []byte, _ bool) { out = append(out, string(word)) })
	return out
}

func TestScan(t *testing.T) {
	for text, want := range map[string]string{
		"readHTTPBody(x)":       "read http body readhttpbody",
		"max_frame_size":        "max fram siz maxframesize",
		"NIO2 and parseURLs":    "nio nio2 and pars url parseurls",
		"__proto__":             "proto",
		"修复注入漏洞":                "修复 复注 注入 入漏 漏洞",
		"Ошибка\xff\xfe here":   "ошибка her",
		strings.Repeat("a", 49): "",
	} {
		if got := strings.Join(words(text), " "); got != want {
			t.Errorf("Scan(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFormsOfAWordMeet(t *testing.T) {
	for _, forms := range []string{
		"validate validates validated validating validation validator",
		"sanitize sanitise sanitizer sanitization sanitised",
		"entity entities", "strip stripped stripping", "inject injection", "verify verified verifies",
	} {
		if terms := Terms(forms); len(terms) != 1 {
			t.Errorf("%q gives %q", forms, words(forms))
		}
	}
	if terms := Terms("string str access acces class cla"); len(terms) != 6 {
		t.Errorf("unrelated words meet: %q", words("string str access acces class cla"))
	}
}

func TestTableNumbersLikeAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var table Table
	for range 3 {
		want := map[Term]int{}
		for range 5000 {
			term := Term(random.IntN(2000))
			if _, ok := want[term]; !ok {
				want[term] = len(want)
			}
			if got := table.Number(term); got != want[term] {
				t.Fatalf("Number(%d) = %d, want %d", term, got, want[term])
			}
		}
		table.Reset()
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{"readHTTPBody", "a_B_c9", "修复 é\xff", strings.Repeat("é", 60), "URLs ies ied"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := words(text)
		if !slices.Equal(got, words([]byte(text))) {
			t.Fatal("a string and its bytes give different words")
		}
		for _, word := range got {
			if word == "" || len(word) > maxWord || !utf8.ValidString(word) || strings.ContainsAny(word, " \t\n_ABCXYZ") {
				t.Fatalf("bad word %q", word)
			}
		}
	})
}

func BenchmarkScan(b *testing.B) {
	line := []byte("+        if (socketWrapper.getReadTimeout() > MAX_READ_TIMEOUT) { throw new IOException(sm.getString(\"channel.nio.ssl\")); }\n")
	var s Scanner
	var sum Term
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		Scan(&s, line, func(word []byte, _ bool) { sum += Hash(word) })
	}
}
