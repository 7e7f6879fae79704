package bus

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The versions of what the daemon stores. A value takes a new one when an older
// release would misread it, or lose part of it by rewriting it. The others keep
// theirs, so that older subscribers go on reading results.
const (
	// Format is that of streams, and of values that are given no other.
	Format = "1"
	// newestFormat is the highest that this release reads.
	newestFormat = 2
)

// InFormat is the header that gives a value's format.
func InFormat(format int) Header { return Header{formatHeader, strconv.Itoa(format)} }

const (
	formatHeader   = "Patchtrace-Format"
	encodingHeader = "Content-Encoding"
	// maxValue is the most JSON that one message may hold, however well it packs.
	maxValue = 64 << 20
)

// Header is one header of a message.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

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

// NewMessage returns plain JSON as if it had been stored.
func NewMessage(subject string, data []byte, headers []Header) Message {
	m := Message{Subject: subject, Header: nats.Header{}, Data: data}
	for _, h := range headers {
		m.Header.Set(h.Name, h.Value)
	}
	return m
}

// OwnHeaders returns the headers that belong with the value, however it is stored.
func (m Message) OwnHeaders() []Header {
	var own []Header
	for _, name := range slices.Sorted(maps.Keys(m.Header)) {
		if strings.HasPrefix(name, "Patchtrace-") && name != partsHeader {
			own = append(own, Header{name, m.Header.Get(name)})
		}
	}
	return own
}

// CheckFormat accepts this release's format, older ones, and none, which is
// what outside publishers send.
func CheckFormat(format string) error {
	if format == "" {
		return nil
	}
	theirs, err := strconv.Atoi(format)
	if err != nil {
		return fmt.Errorf("%w: format %.20q is not a number", ErrMalformed, format)
	}
	if theirs > newestFormat {
		return fmt.Errorf("format %d, not %d: %w", theirs, newestFormat, ErrNewer)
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

// encode makes a message that the server will take.
func encode(subject string, v any, room int, headers ...Header) (*nats.Msg, error) {
	m, err := pack(subject, v, room, headers...)
	if err == nil && len(m.Data) > room {
		return nil, fmt.Errorf("%s: %d packed bytes are %w; raise its max_payload", subject, len(m.Data), ErrTooLarge)
	}
	return m, err
}

// pack makes a message of v, compressed if it exceeds the room.
func pack(subject string, v any, room int, headers ...Header) (*nats.Msg, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", subject, ErrMalformed, err)
	}
	if len(data) > maxValue {
		return nil, fmt.Errorf("%s: %d bytes are %w", subject, len(data), ErrTooLarge)
	}
	m := &nats.Msg{Subject: subject, Header: nats.Header{formatHeader: {Format}}, Data: data}
	for _, h := range headers {
		m.Header.Set(h.Name, h.Value)
	}
	if len(data) > room {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(data) // a bytes.Buffer takes everything
		_ = w.Close()
		m.Data = packed.Bytes()
		m.Header.Set(encodingHeader, "gzip")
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
