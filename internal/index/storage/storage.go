// Package storage holds what the index's binary files share: a header with a
// format version, a checksum, mapping, and replacement that survives a crash.
package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/edsrzf/mmap-go"
)

var (
	// ErrDamaged means that a file is torn, corrupt or outdated, and must be rebuilt.
	ErrDamaged = errors.New("damaged index file")
	// ErrNewer means that a later release wrote the file, so it must be left alone.
	ErrNewer = errors.New("written by a newer patchtrace: upgrade, or use another data folder")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum continues a CRC-32C, which starts at zero.
func Checksum(crc uint32, data []byte) uint32 { return crc32.Update(crc, castagnoli, data) }

// Format is a kind of file: four bytes of magic, a version, a body and a
// checksum of them all. Every version must keep this frame.
type Format struct {
	Magic   string
	Version uint32
}

// Header returns the start of a file, to which its body is appended.
func (f Format) Header() []byte { return binary.LittleEndian.AppendUint32([]byte(f.Magic), f.Version) }

// Seal ends a file with its checksum.
func Seal(file []byte) []byte { return binary.LittleEndian.AppendUint32(file, Checksum(0, file)) }

// Body checks a file, and returns what lies between its header and its checksum.
func (f Format) Body(file []byte) ([]byte, error) {
	start, end := len(f.Magic)+4, len(file)-4
	if end < start || string(file[:len(f.Magic)]) != f.Magic || Checksum(0, file[:end]) != binary.LittleEndian.Uint32(file[end:]) {
		return nil, fmt.Errorf("%w: wrong checksum", ErrDamaged)
	}
	switch version := binary.LittleEndian.Uint32(file[len(f.Magic):]); {
	case version > f.Version:
		return nil, fmt.Errorf("format %d, where this release reads %d, was %w", version, f.Version, ErrNewer)
	case version < f.Version:
		return nil, fmt.Errorf("%w: format %d is outdated", ErrDamaged, version)
	}
	return file[start:end], nil
}

// Replace writes a file durably, and whole or not at all. A path has one writer at a time.
func Replace(path string, data []byte) error {
	file, err := os.Create(path + ".tmp")
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // frees a full disk
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close() // not every system can sync a folder
	}
	return nil
}

// Map maps a file for reading, until Unmap.
func Map(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || info.Size() == 0 {
		return nil, err
	}
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
	}
	return data, nil
}

// CatchFault turns the crash of reading a mapped file that was cut short, or whose
// disk fails, into an error of the given kind. It is used as
//
//	defer storage.CatchFault(debug.SetPanicOnFault(true), &err, kind)
func CatchFault(previous bool, err *error, kind error) {
	debug.SetPanicOnFault(previous)
	switch cause := recover().(type) {
	case nil:
	case interface{ Addr() uintptr }:
		*err = fmt.Errorf("%w: a file was cut short or became unreadable while in use", kind)
	default:
		panic(cause)
	}
}

// Unmap releases what Map returned, which may be nil.
func Unmap(data []byte) error {
	if data == nil {
		return nil
	}
	return (*mmap.MMap)(&data).Unmap()
}
