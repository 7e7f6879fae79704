package objects

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"slices"
	"sync"
)

// inflater decodes zlib streams (RFC 1950 and 1951) from memory into a buffer of
// known size. That saves the window and the reader of a streaming decoder, with
// which a history takes twice as long to inflate; see BenchmarkInflate.
type inflater struct {
	input              bitReader
	literals, distance huffman
}

// bitReader holds n bits that come before src[at].
type bitReader struct {
	src  []byte
	at   int
	bits uint64
	n    uint
}

// fill makes n at least 56, and reports whether there was input for that.
func (r *bitReader) fill() bool {
	if r.at+8 > len(r.src) {
		return false
	}
	r.bits |= binary.LittleEndian.Uint64(r.src[r.at:]) << (r.n & 63)
	r.at, r.n = r.at+int(63-r.n)>>3, r.n|56
	return true
}

func (r *bitReader) take(n uint) int {
	v := r.bits & (1<<n - 1)
	r.bits, r.n = r.bits>>n, r.n-n
	return int(v)
}

// whole reads n bytes from the next byte boundary, or returns nil.
func (r *bitReader) whole(n int) []byte {
	start := r.at - int(r.n/8)
	if start+n > len(r.src) {
		return nil
	}
	r.at, r.bits, r.n = start+n, 0, 0
	return r.src[start:r.at]
}

// inflate reports whether src starts with a sound stream that fills dst exactly.
// It reads ahead, so 12 bytes must follow the stream, as a pack's trailer does.
func (z *inflater) inflate(dst, src []byte) bool {
	z.input = bitReader{src: src, at: 2}
	in, written := &z.input, 0
	for last := false; !last; {
		if !in.fill() {
			return false
		}
		last = in.take(1) == 1
		switch kind := in.take(2); {
		case kind == 0:
			written = z.copyBlock(dst, written)
		case kind == 1:
			fixed := fixedCodes()
			written = z.decodeBlock(dst, written, &fixed[0], &fixed[1])
		case kind == 2 && z.readCodes():
			written = z.decodeBlock(dst, written, &z.literals, &z.distance)
		default:
			return false
		}
		if written < 0 {
			return false
		}
	}
	sum := in.whole(adler32.Size)
	return written == len(dst) && sum != nil && binary.BigEndian.Uint32(sum) == adler32.Checksum(dst)
}

// copyBlock, like decodeBlock, writes from dst[out], and returns where it ended or -1.
func (z *inflater) copyBlock(dst []byte, out int) int {
	header := z.input.whole(4)
	if header == nil {
		return -1
	}
	size := binary.LittleEndian.Uint16(header)
	data := z.input.whole(int(size))
	if size != ^binary.LittleEndian.Uint16(header[2:]) || data == nil || len(data) > len(dst)-out {
		return -1
	}
	return out + copy(dst[out:], data)
}

var fixedCodes = sync.OnceValue(func() *[2]huffman {
	run := func(length byte, count int) []byte { return bytes.Repeat([]byte{length}, count) }
	codes := new([2]huffman)
	codes[0].build(slices.Concat(run(8, 144), run(9, 112), run(7, 24), run(8, 8)))
	codes[1].build(run(5, 32))
	return codes
})

// readCodes reads the header of a block that has its own codes.
func (z *inflater) readCodes() bool {
	const order = "\x10\x11\x12\x00\x08\x07\x09\x06\x0a\x05\x0b\x04\x0c\x03\x0d\x02\x0e\x01\x0f"
	in := &z.input
	literals, distances, used := 257+in.take(5), 1+in.take(5), 4+in.take(4)
	var codeLengths [len(order)]byte
	for i := range used {
		if in.n < 3 && !in.fill() {
			return false
		}
		codeLengths[order[i]] = byte(in.take(3))
	}
	if !z.literals.build(codeLengths[:]) {
		return false
	}
	lengths := make([]byte, maxSymbols+32)[:literals+distances]
	for i := 0; i < len(lengths); {
		if in.n < 14 && !in.fill() {
			return false
		}
		e := z.literals.decode(in.bits)
		in.take(uint(e & 15))
		switch symbol := e >> 4; {
		case e == 0, symbol == 16 && i == 0:
			return false
		case symbol < 16:
			lengths[i] = byte(symbol)
			i++
		case symbol == 16:
			for end := i + 3 + in.take(2); i < end; i++ {
				if i < len(lengths) {
					lengths[i] = lengths[i-1]
				}
			}
		case symbol == 17:
			i += 3 + in.take(3)
		default:
			i += 11 + in.take(7)
		}
		if i > len(lengths) {
			return false
		}
	}
	return z.literals.build(lengths[:literals]) && z.distance.build(lengths[literals:])
}

// extent is what a length or distance symbol stands for: base plus some extra bits.
type extent struct{ base, extra uint16 }

// The symbols that have no meaning have a base of zero.
var lengthExtents, distanceExtents = func() (lengths, distances [32]extent) {
	fill := func(list []extent, base uint16, perStep int) {
		for i := range list {
			list[i] = extent{base, uint16(max(i/perStep-1, 0))}
			base += 1 << list[i].extra
		}
	}
	fill(lengths[:28], 3, 4)
	lengths[28].base = 258
	fill(distances[:30], 1, 2)
	return lengths, distances
}()

// decodeBlock keeps the reader's state in locals, which the compiler keeps in registers.
func (z *inflater) decodeBlock(dst []byte, out int, literals, distances *huffman) int {
	const endOfBlock = 256
	src, at, bits, n := z.input.src, z.input.at, z.input.bits, z.input.n
	for {
		if at+8 > len(src) {
			return -1
		}
		bits |= binary.LittleEndian.Uint64(src[at:]) << (n & 63) // enough for a length and a distance
		at, n = at+int(63-n)>>3, n|56
		e := literals.table[bits&literals.mask&(1<<tableBits-1)]
		if e == 0 {
			if e = literals.decodeLong(bits); e == 0 {
				return -1
			}
		}
		bits, n = bits>>(e&15), n-uint(e&15)
		if e < endOfBlock<<4 {
			if uint(out) >= uint(len(dst)) {
				return -1
			}
			dst[out] = byte(e >> 4)
			out++
			// The literals that follow need no new input while the bits last.
			for n >= tableBits && uint(out) < uint(len(dst)) {
				e = literals.table[bits&literals.mask&(1<<tableBits-1)]
				if e-1 >= endOfBlock<<4-1 { // no short code, or no literal
					break
				}
				bits >>= e & 15
				n -= uint(e & 15)
				dst[out] = byte(e >> 4)
				out++
			}
			continue
		}
		if e>>4 == endOfBlock {
			z.input.at, z.input.bits, z.input.n = at, bits, n
			return out
		}
		l := lengthExtents[(e>>4-endOfBlock-1)&31]
		length := int(l.base) + int(bits&(1<<(l.extra&15)-1))
		bits >>= l.extra & 15
		if e = distances.table[bits&distances.mask&(1<<tableBits-1)]; e == 0 {
			e = distances.decodeLong(bits)
		}
		bits >>= e & 15
		d := distanceExtents[e>>4&31]
		distance := int(d.base) + int(bits&(1<<(d.extra&15)-1))
		bits, n = bits>>(d.extra&15), n-uint(l.extra+e&15+d.extra)
		if e == 0 || l.base == 0 || d.base == 0 || distance > out || length > len(dst)-out {
			return -1
		}
		from, end := out-distance, out+length
		if length <= 16 && distance >= 16 && out+16 <= len(dst) { // most matches, without a call
			*(*[16]byte)(dst[out:]) = [16]byte(dst[from:])
			out = end
		}
		for out < end {
			out += copy(dst[out:end], dst[from:out])
		}
	}
}
