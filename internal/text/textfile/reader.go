package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Reader is [Decode] for a text of any length.
type Reader struct {
	source io.Reader
	// held is what the last piece could not end with: part of a character, or of a line end.
	held    []byte
	started bool
}

// NewReader reads from r.
func NewReader(r io.Reader) *Reader { return &Reader{source: r} }

// Next decodes about size more bytes. With the last of them it returns io.EOF,
// or the error that ended the text.
func (r *Reader) Next(size int) ([]byte, error) {
	const leastPiece = 4 << 10
	size = max(size, leastPiece)
	buffer := bytes.NewBuffer(r.held)
	_, readErr := io.CopyN(buffer, r.source, int64(size))
	data := buffer.Bytes()
	r.held = nil
	first := !r.started
	r.started = true
	if readErr == nil {
		if first && r.transcode(data) {
			return r.Next(size)
		}
		end := safeEnd(data)
		r.held = bytes.Clone(data[end:])
		data = data[:end]
	}
	if !first {
		return normalize(data), readErr
	}
	text, err := Decode(data)
	if err != nil && (readErr == nil || errors.Is(readErr, io.EOF)) {
		return nil, err
	}
	return text, readErr
}

// transcode starts again with a conversion to UTF-8, if the text's head is UTF-16.
func (r *Reader) transcode(head []byte) bool {
	order := byteOrder(head)
	if order == nil || isUTF32(head) {
		return false
	}
	endianness := unicode.LittleEndian
	if order.Uint16([]byte{0, 1}) == 1 {
		endianness = unicode.BigEndian
	}
	whole := bufio.NewReader(io.MultiReader(bytes.NewReader(head), r.source))
	r.source = unicode.UTF16(endianness, unicode.UseBOM).NewDecoder().Reader(whole)
	return true
}

// safeEnd returns where data can be cut without splitting a character or a CRLF.
func safeEnd(data []byte) int {
	for end := len(data) - 1; end > 0 && end >= len(data)-utf8.UTFMax; end-- {
		if utf8.RuneStart(data[end]) && (data[end] != '\n' || data[end-1] != '\r') {
			return end
		}
	}
	return len(data)
}
