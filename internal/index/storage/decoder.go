package storage

import (
	"encoding/binary"
	"unsafe"
)

// AppendInt appends a number that is not negative, for Decoder.Int.
func AppendInt[T ~int | ~int32 | ~int64](dst []byte, n T) []byte {
	return binary.AppendUvarint(dst, uint64(n))
}

// AppendString appends text and its length, for Decoder.String.
func AppendString(dst []byte, s string) []byte { return append(AppendInt(dst, len(s)), s...) }

// Decoder reads values from bytes that it does not trust. After the first
// fault it returns only zeros, so that callers check once.
type Decoder struct {
	data   []byte
	failed bool
}

// NewDecoder reads data, which must never change: strings share its memory.
func NewDecoder(data []byte) *Decoder { return &Decoder{data: data} }

// Len returns how many bytes are left.
func (d *Decoder) Len() int { return len(d.data) }

// Done reports whether everything was read, without a fault.
func (d *Decoder) Done() bool { return !d.failed && len(d.data) == 0 }

// Uint reads a varint.
func (d *Decoder) Uint() uint64 {
	v, n := binary.Uvarint(d.data)
	if n <= 0 {
		d.data, d.failed = nil, true
		return 0
	}
	d.data = d.data[n:]
	return v
}

// Int reads a varint from 0 to limit.
func (d *Decoder) Int(limit int) int {
	v := d.Uint()
	if limit < 0 || v > uint64(limit) {
		d.data, d.failed = nil, true
		return 0
	}
	return int(v)
}

// Bytes reads n bytes, or returns nil.
func (d *Decoder) Bytes(n int) []byte {
	if n < 0 || n > len(d.data) {
		d.data, d.failed = nil, true
		return nil
	}
	b := d.data[:n:n]
	d.data = d.data[n:]
	return b
}

// String reads text and its length, without a copy.
func (d *Decoder) String() string {
	b := d.Bytes(d.Int(len(d.data)))
	return unsafe.String(unsafe.SliceData(b), len(b))
}
