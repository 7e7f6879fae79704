package clones

import (
	"os"
	"testing"
)

// BenchmarkClone clones the URL in PATCHTRACE_BENCH_URL. Run one case at a time
// under time(1) to see its memory.
func BenchmarkClone(b *testing.B) {
	url := os.Getenv("PATCHTRACE_BENCH_URL")
	if url == "" {
		b.Skip("PATCHTRACE_BENCH_URL is not set")
	}
	for _, indexer := range []string{"with-git", "without-git"} {
		b.Run(indexer, func(b *testing.B) {
			for b.Loop() {
				s, err := Open(b.TempDir(), Options{})
				if err != nil {
					b.Fatal(err)
				}
				if indexer == "without-git" {
					s.git = ""
				}
				c, release, err := s.Get(b.Context(), url, true, true)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(diskUsage(c.Git))/1e6, "MB")
				release()
			}
		})
	}
}
