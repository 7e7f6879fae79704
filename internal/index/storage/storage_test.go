package storage

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"
)

var testFormat = Format{Magic: "TEST", Version: 2}

func sealed(f Format) []byte { return Seal(append(f.Header(), "body"...)) }

func TestTheFrameKeepsItsBytes(t *testing.T) {
	// The check value of CRC-32C, from its definition.
	if got := Checksum(Checksum(0, []byte("1234")), []byte("56789")); got != 0xE3069283 {
		t.Errorf("the checksum is %#x", got)
	}
	if got := Seal([]byte("123456789")); string(got) != "123456789\x83\x92\x06\xE3" {
		t.Errorf("sealed as %q", got)
	}
	if got := testFormat.Header(); string(got) != "TEST\x02\x00\x00\x00" {
		t.Errorf("the header is %q", got)
	}
}

func TestBodyTellsFormatsApart(t *testing.T) {
	body, err := testFormat.Body(sealed(testFormat))
	if err != nil || string(body) != "body" {
		t.Errorf("got %q, %v", body, err)
	}
	for written, want := range map[Format]error{
		{"TEST", 1}: ErrDamaged,
		{"TEST", 3}: ErrNewer,
		{"ELSE", 2}: ErrDamaged,
	} {
		if _, err := testFormat.Body(sealed(written)); !errors.Is(err, want) {
			t.Errorf("%v: got %v, want %v", written, err, want)
		}
	}
}

// A flipped version must not pass for a newer release's file, which is never rebuilt.
func TestBodyNoticesAnyFlippedOrLostByte(t *testing.T) {
	file := sealed(testFormat)
	for i := range file {
		flipped := bytes.Clone(file)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{flipped, file[:i]} {
			if _, err := testFormat.Body(damaged); !errors.Is(err, ErrDamaged) {
				t.Errorf("%q: got %v", damaged, err)
			}
		}
	}
}

func TestReplaceLeavesOnlyTheNewFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	for _, text := range []string{"the first, longer text", "second"} {
		if err := Replace(path, []byte(text)); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(path); string(got) != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAFailedReplaceLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	occupied := filepath.Join(dir, "folder")
	if err := os.MkdirAll(filepath.Join(occupied, "inner"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := Replace(occupied, []byte("text")); err == nil {
		t.Error("a folder was replaced")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func mapped(t *testing.T, content []byte) (path string, data []byte) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "file")
	if err := Replace(path, content); err != nil {
		t.Fatal(err)
	}
	data, err := Map(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := Unmap(data); err != nil {
			t.Error(err)
		}
	})
	return path, data
}

func TestMap(t *testing.T) {
	for _, text := range []string{"", "text"} {
		if _, data := mapped(t, []byte(text)); string(data) != text {
			t.Errorf("got %q, want %q", data, text)
		}
	}
	if _, err := Map(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file: %v", err)
	}
}

func guarded(read func()) (err error) {
	defer CatchFault(debug.SetPanicOnFault(true), &err, ErrDamaged)
	read()
	return nil
}

func TestAFileCutShortWhileMappedIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be cut short")
	}
	path, data := mapped(t, make([]byte, 2*os.Getpagesize()))
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	err := guarded(func() { t.Log(data[len(data)-1]) })
	if !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
	if debug.SetPanicOnFault(false) {
		t.Error("the goroutine's setting was not put back")
	}
}

func TestCatchFaultLetsOtherPanicsThrough(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "a bug" {
			t.Errorf("recovered %v", cause)
		}
	}()
	_ = guarded(func() { panic("a bug") })
}

func TestDecoderReadsWhatWasAppended(t *testing.T) {
	data := AppendInt(nil, 300)
	data = AppendString(data, "text")
	data = AppendInt(data, int64(math.MaxInt64))
	d := NewDecoder(append(data, 7, 8))
	if d.Int(300) != 300 || d.String() != "text" || d.Uint() != math.MaxInt64 {
		t.Error("the values changed")
	}
	if d.Done() || d.Len() != 2 {
		t.Errorf("done with %d bytes left", d.Len())
	}
	if b := d.Bytes(1); b[0] != 7 || cap(b) != 1 {
		t.Errorf("got %v with room for %d: an append would write over the rest", b, cap(b))
	}
	if d.Uint() != 8 || !d.Done() {
		t.Error("not done at the end")
	}
}

func TestDecoderGivesOnlyZerosAfterAFault(t *testing.T) {
	for name, fault := range map[string]func(*Decoder){
		"a number over its limit": func(d *Decoder) { d.Int(4) },
		"a limit below zero":      func(d *Decoder) { d.Int(-1) },
		"too many bytes":          func(d *Decoder) { d.Bytes(4) },
		"a count below zero":      func(d *Decoder) { d.Bytes(-1) },
		"a string past the end":   func(d *Decoder) { _ = d.String() },
		"a number past the end":   func(d *Decoder) { d.Bytes(3); d.Uint() },
	} {
		d := NewDecoder([]byte{5, 1, 1})
		fault(d)
		if d.Done() || d.Uint() != 0 || d.String() != "" {
			t.Errorf("%s went unnoticed", name)
		}
	}
}
