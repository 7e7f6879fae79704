package bus

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Format is the version of everything that the daemon stores. Raise it when an
// older release would misread the data or lose part of it by rewriting it.
const Format = "1"

const (
	formatHeader   = "Patchtrace-Format"
	encodingHeader = "Content-Encoding"
	// maxValue is the most JSON that one message may hold, however well it packs.
	maxValue = 32 << 20
)

// Header is one header of a message.
type Header struct{ Name, Value string }

// Message is a stored or delivered message.
type Message struct {
	Subject  string
	Sequence uint64
	// Time is when the server stored it.
	Time   time.Time
	Header nats.Header
	Data   []byte
	// Deliveries counts this delivery and earlier ones, crashes included.
	Deliveries int
}

// CheckFormat accepts this release's format, older ones, and none, which is
// what outside publishers send.
func CheckFormat(format string) error {
	if format == "" {
		return nil
	}
	ours, _ := strconv.Atoi(Format)
	theirs, err := strconv.Atoi(format)
	if err != nil {
		return fmt.Errorf("%w: format %.20q is not a number", ErrMalformed, format)
	}
	if theirs > ours {
		return fmt.Errorf("format %d, not %d: %w", theirs, ours, ErrNewer)
	}
	return nil
}

// Decode reads the message's JSON into v.
func (m Message) Decode(v any) error {
	if err := CheckFormat(m.Header.Get(formatHeader)); err != nil {
		return fmt.Errorf("%s: %w", m.Subject, err)
	}
	data := m.Data
	if m.Header.Get(encodingHeader) == "gzip" {
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(r, maxValue))
		}
		if err != nil {
			return fmt.Errorf("%s: %w: %w", m.Subject, ErrMalformed, err)
		}
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w: %w", m.Subject, ErrMalformed, err)
	}
	return nil
}

// Malformed is the error for a message that decodes, but makes no sense.
func Malformed(m Message, why string) error {
	return fmt.Errorf("%s: %w: %s", m.Subject, ErrMalformed, why)
}

// Room is the most JSON that the server takes in one message without packing.
func Room(conn *nats.Conn) int {
	const headers = 4 << 10
	return int(conn.MaxPayload()) - headers
}

func encode(subject string, v any, room int, headers ...Header) (*nats.Msg, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", subject, ErrMalformed, err)
	}
	m := &nats.Msg{Subject: subject, Header: nats.Header{formatHeader: {Format}}, Data: data}
	for _, h := range headers {
		m.Header.Set(h.Name, h.Value)
	}
	if len(data) > room && len(data) <= maxValue {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(data) // a bytes.Buffer takes everything
		_ = w.Close()
		m.Data = packed.Bytes()
		m.Header.Set(encodingHeader, "gzip")
	}
	if len(m.Data) > room {
		return nil, fmt.Errorf("%s: %d bytes are %w; raise its max_payload", subject, len(data), ErrTooLarge)
	}
	return m, nil
}

func delivered(raw jetstream.Msg) (m Message, pending uint64, err error) {
	meta, err := raw.Metadata()
	if err != nil {
		return Message{}, 0, fmt.Errorf("%s: %w", raw.Subject(), err)
	}
	return Message{
		Subject: raw.Subject(), Sequence: meta.Sequence.Stream, Time: meta.Timestamp,
		Header: raw.Headers(), Data: raw.Data(), Deliveries: int(meta.NumDelivered),
	}, meta.NumPending, nil
}
