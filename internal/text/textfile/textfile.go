// Package textfile reads text files however an editor or shell saved them.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Decode returns data as UTF-8 with "\n" line ends and no byte-order mark. It
// reads UTF-8, and UTF-16 with or without a mark; a byte that is not UTF-8 is
// taken as Windows-1252. The result may share memory with data.
func Decode(data []byte) ([]byte, error) {
	switch {
	case hasPrefix(data, "\x1f\x8b"), hasPrefix(data, "PK\x03\x04"):
		return nil, errors.New("is a compressed file: unpack it first")
	case isUTF32(data):
		return nil, errors.New("is UTF-32: save it as UTF-8")
	}
	if order := byteOrder(data); order != nil {
		if len(data)%2 != 0 {
			return nil, errors.New("looks like UTF-16, but ends in half a character")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	// A NUL further on is damage to one record, which its parser can name.
	if bytes.Count(data[:min(len(data), 64)], []byte{0}) > 1 {
		return nil, errors.New("is not a text file")
	}
	for hasPrefix(data, "\ufeff") {
		data = data[len("\ufeff"):]
	}
	return normalize(data), nil
}

func hasPrefix(data []byte, prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }

func isUTF32(data []byte) bool {
	return hasPrefix(data, "\xff\xfe\x00\x00") || hasPrefix(data, "\x00\x00\xfe\xff")
}

// byteOrder is nil unless data is UTF-16.
func byteOrder(data []byte) binary.ByteOrder {
	switch {
	case hasPrefix(data, "\xff\xfe"), len(data) >= 2 && data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case hasPrefix(data, "\xfe\xff"), len(data) >= 2 && data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// normalize mends bytes that are not UTF-8, and line ends.
func normalize(data []byte) []byte {
	if !utf8.Valid(data) {
		data = fromWindows1252(data)
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data
}

func fromWindows1252(data []byte) []byte {
	text := make([]byte, 0, len(data)+len(data)/8)
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		text, data = utf8.AppendRune(text, r), data[size:]
	}
	return text
}
