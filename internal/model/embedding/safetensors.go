package embedding

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
)

// A tensor is a vector or a matrix, by rows.
type tensor struct {
	values        []float32
	rows, columns int
}

// safetensors is a file of named tensors: the length of a JSON header, the header, and their bytes.
type safetensors struct {
	entries map[string]json.RawMessage
	data    []byte
}

func parseSafetensors(file []byte) (safetensors, error) {
	if len(file) < 8 || binary.LittleEndian.Uint64(file) > uint64(len(file)-8) {
		return safetensors{}, errors.New("not a safetensors file, or cut short")
	}
	end := 8 + binary.LittleEndian.Uint64(file)
	s := safetensors{data: file[end:]}
	return s, json.Unmarshal(file[8:end], &s.entries)
}

// tensor returns the zero tensor if there is none of that name.
func (s safetensors) tensor(name string) (tensor, error) {
	if s.entries[name] == nil {
		return tensor{}, nil
	}
	var entry struct {
		Dtype   string
		Shape   []uint32
		Offsets [2]uint64 `json:"data_offsets"`
	}
	if err := json.Unmarshal(s.entries[name], &entry); err != nil {
		return tensor{}, fmt.Errorf("tensor %s: %w", name, err)
	}
	size, decode := elementType(entry.Dtype)
	shape, start, end := append(entry.Shape, 1, 1), entry.Offsets[0], entry.Offsets[1]
	count := uint64(shape[0]) * uint64(shape[1])
	switch {
	case decode == nil:
		return tensor{}, fmt.Errorf("tensor %s: the type %.20q is not supported", name, entry.Dtype)
	case start > end || end > uint64(len(s.data)):
		return tensor{}, fmt.Errorf("tensor %s: the file is cut short", name)
	case count == 0 || count > end-start || count*uint64(size) != end-start:
		return tensor{}, fmt.Errorf("tensor %s: %d bytes are not a matrix of shape %v", name, end-start, entry.Shape)
	}
	t, data := tensor{make([]float32, count), int(shape[0]), int(shape[1])}, s.data[start:end]
	for i := range t.values {
		// The bound keeps the squares of sums finite.
		if t.values[i] = decode(data[i*size:]); !(math.Abs(float64(t.values[i])) < 1<<24) {
			return tensor{}, fmt.Errorf("tensor %s holds %v", name, t.values[i])
		}
	}
	return t, nil
}

func elementType(name string) (size int, decode func([]byte) float32) {
	le := binary.LittleEndian
	switch name {
	case "F64":
		return 8, func(b []byte) float32 { return float32(math.Float64frombits(le.Uint64(b))) }
	case "F32":
		return 4, func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }
	case "F16":
		return 2, func(b []byte) float32 { return fromHalf(le.Uint16(b)) }
	case "BF16":
		return 2, func(b []byte) float32 { return math.Float32frombits(uint32(le.Uint16(b)) << 16) }
	case "I64", "U64":
		return 8, func(b []byte) float32 { return float32(int64(le.Uint64(b))) }
	case "I32", "U32":
		return 4, func(b []byte) float32 { return float32(int32(le.Uint32(b))) }
	case "I8":
		return 1, func(b []byte) float32 { return float32(int8(b[0])) }
	}
	return 0, nil
}

func fromHalf(h uint16) float32 {
	if h&0x7C00 == 0x7C00 {
		return float32(math.NaN()) // or infinite, which is of no more use
	}
	// Moving the bits into place leaves only the exponents' different biases to mend.
	return math.Float32frombits(uint32(h&0x8000)<<16|uint32(h&0x7FFF)<<13) * 0x1p112
}
