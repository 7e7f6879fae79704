//go:build !amd64 || purego

package embedding

func addFour(sum, a, b, c, d []float32) { addFourPortable(sum, a, b, c, d) }
