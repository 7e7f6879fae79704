package vectorstore

import (
	"encoding/binary"
	"math"
)

// scaleSize is the bytes of the float32 that precedes each stored vector.
const scaleSize = 4

// largest compares bits, whose order is that of the sizes once the sign is cleared.
func largest(vector []float32) float32 {
	const sign = 1 << 31
	var top uint32
	for _, x := range vector {
		top = max(top, math.Float32bits(x)&^sign)
	}
	return math.Float32frombits(top)
}

// appendQuantized appends a scale, and then each element as an int8 multiple of it.
func appendQuantized(out []byte, vector []float32) []byte {
	scale := largest(vector) / math.MaxInt8
	out = binary.LittleEndian.AppendUint32(out, math.Float32bits(scale))
	if scale == 0 {
		return append(out, make([]byte, len(vector))...)
	}
	inverse := 1 / float64(scale)
	for _, x := range vector {
		out = append(out, byte(int8(math.RoundToEven(float64(x)*inverse))))
	}
	return out
}

// A probe is a query in integers. They have 16 bits, which costs the kernel
// nothing and leaves the stored side as the only error that matters.
type probe struct {
	values []int16
	scale  float32
}

func newProbe(query []float32) probe {
	// The limit keeps any dot product inside an int32.
	limit := min(math.MaxInt16, math.MaxInt32/(128*len(query)))
	p := probe{values: make([]int16, len(query)), scale: largest(query) / float32(limit)}
	if p.scale != 0 {
		for i, x := range query {
			p.values[i] = int16(math.RoundToEven(float64(x) / float64(p.scale)))
		}
	}
	return p
}

// cosine scores one vector that appendQuantized wrote.
func (p probe) cosine(stored []byte) float32 {
	scale := math.Float32frombits(binary.LittleEndian.Uint32(stored))
	return float32(dot(p.values, stored[scaleSize:])) * scale * p.scale
}

// dotPortable reads vector's bytes as int8.
func dotPortable(query []int16, vector []byte) int32 {
	var sum int32
	vector = vector[:len(query)]
	for i, q := range query {
		sum += int32(q) * int32(int8(vector[i]))
	}
	return sum
}
