package embedding

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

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

// ParseStatic reads a model that ranking/train wrote.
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
		name:    fmt.Sprintf("static-%08x", crc32.ChecksumIEEE(data)),
		dim:     int(dim),
		rows:    make(map[token.Term]int32, rows),
		vectors: make([]float32, rows*dim),
		priors:  make([]Prior, rows),
	}
	for i := range int32(rows) {
		if len(body) == 0 || len(body) < 1+int(body[0])+rowFloats+s.dim {
			return nil, errCut
		}
		end := 1 + int(body[0])
		s.rows[token.Hash(body[1:end])] = i
		float := func(n int) float32 { return math.Float32frombits(le.Uint32(body[end+4*n:])) }
		scale, row := float(0), s.row(i)
		s.priors[i] = Prior{Message: float(1), Added: float(2)}
		for j, q := range body[end+rowFloats:][:s.dim] {
			row[j] = scale * float32(int8(q))
		}
		body = body[end+rowFloats+s.dim:]
	}
	return s, nil
}
