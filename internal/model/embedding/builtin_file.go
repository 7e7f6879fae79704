package embedding

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"sync/atomic"

	"github.com/patchtrace/patchtrace/internal/text/token"
)

// A static model's file, all little-endian: the magic; uint32 version, rows and
// dimensions; then per row a length byte, the word, float32 scale and two
// priors, and an int8 per dimension.
const (
	staticMagic   = "PTSTATIC"
	staticVersion = 1
	staticHeader  = len(staticMagic) + 12
	rowFloats     = 12
)

// ParseStatic reads a model that ranking/train wrote. It keeps data, which must not change.
func ParseStatic(data []byte) (*Static, error) {
	if len(data) < staticHeader || !bytes.HasPrefix(data, []byte(staticMagic)) {
		return nil, errors.New("not a patchtrace embedder")
	}
	le := binary.LittleEndian
	header, body := data[len(staticMagic):], data[staticHeader:]
	if v := le.Uint32(header); v != staticVersion {
		return nil, fmt.Errorf("the embedder has format %d, and this patchtrace reads %d", v, staticVersion)
	}
	errCut := errors.New("the embedder's file is cut short")
	rows, dim := uint64(le.Uint32(header[4:])), uint64(le.Uint32(header[8:]))
	if dim == 0 || rows == 0 || rows > uint64(len(body))/(dim+rowFloats) {
		return nil, errCut
	}
	s := &Static{
		name: fmt.Sprintf("static-%08x", crc32.ChecksumIEEE(data)),
		dim:  int(dim),
		data: data,
		rows: make([]int, 0, rows),
	}
	s.numbers.Reserve(int(rows))
	for range rows {
		if len(body) == 0 || len(body) < 1+int(body[0])+rowFloats+s.dim {
			return nil, errCut
		}
		end := 1 + int(body[0])
		if number := s.numbers.Number(token.Hash(body[1:end])); number == len(s.rows) {
			s.rows = append(s.rows, len(data)-len(body)+end)
		}
		body = body[end+rowFloats+s.dim:]
	}
	s.vectors = make([]atomic.Pointer[[]float32], len(s.rows))
	return s, nil
}

// The floats of a row, in order.
const (
	scaleFloat = iota
	messagePriorFloat
	addedPriorFloat
)

func (s *Static) decodeFloat(row, which int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(s.data[s.rows[row]+4*which:]))
}

func (s *Static) decodePrior(row int) Prior {
	return Prior{Message: s.decodeFloat(row, messagePriorFloat), Added: s.decodeFloat(row, addedPriorFloat)}
}

func (s *Static) decodeVector(row int) []float32 {
	scale := s.decodeFloat(row, scaleFloat)
	vector := make([]float32, s.dim)
	for i, step := range s.data[s.rows[row]+rowFloats:][:s.dim] {
		vector[i] = scale * float32(int8(step))
	}
	return vector
}
