//go:build !purego

package embedding

// addFour gives the same bits as addFourPortable.
func addFour(sum, a, b, c, d []float32) {
	const lanes = 4
	n := len(sum) &^ (lanes - 1)
	addFourPortable(sum[n:], a[n:], b[n:], c[n:], d[n:])
	if n > 0 {
		addFourSSE(&sum[0], &a[0], &b[0], &c[0], &d[0], n)
	}
}

// addFourSSE needs only what every amd64 has. n is a positive multiple of four.
//
//go:noescape
func addFourSSE(sum, a, b, c, d *float32, n int)
