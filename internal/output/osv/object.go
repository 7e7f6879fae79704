package osv

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// object is a JSON object that keeps its keys in order, so that an edited
// record differs from the original only where it was edited. Its values are
// *object, []any or scalars. A nil object reads as empty.
type object struct {
	keys   []string
	values map[string]any
}

// newObject takes keys and values in turn.
func newObject(pairs ...any) *object {
	o := &object{values: map[string]any{}}
	for pair := range slices.Chunk(pairs, 2) {
		o.set(pair[0].(string), pair[1])
	}
	return o
}

func (o *object) get(key string) any {
	if o == nil {
		return nil
	}
	return o.values[key]
}

func (o *object) set(key string, value any) {
	if _, ok := o.values[key]; !ok {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

func (o *object) remove(key string) {
	o.keys = slices.DeleteFunc(o.keys, func(k string) bool { return k == key })
	delete(o.values, key)
}

func (o *object) text(key string) string {
	s, _ := o.get(key).(string)
	return s
}

// objects returns the objects in the array under key.
func (o *object) objects(key string) []*object {
	if list, ok := o.get(key).([]*object); ok {
		return slices.Clone(list)
	}
	var list []*object
	items, _ := o.get(key).([]any)
	for _, item := range items {
		if child, ok := item.(*object); ok {
			list = append(list, child)
		}
	}
	return list
}

// child returns the object under key, adding it if there is none.
func (o *object) child(key string) *object {
	child, ok := o.get(key).(*object)
	if !ok {
		child = newObject()
		o.set(key, child)
	}
	return child
}

// MarshalJSON implements [json.Marshaler].
func (o *object) MarshalJSON() ([]byte, error) {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	b.WriteByte('{')
	for i, key := range o.keys {
		if i > 0 {
			b.WriteByte(',')
		}
		if err := e.Encode(key); err != nil {
			return nil, err
		}
		b.WriteByte(':')
		if err := e.Encode(o.values[key]); err != nil {
			return nil, err
		}
	}
	b.WriteByte('}')
	return b.Bytes(), nil
}

func parseObject(data []byte) (*object, error) {
	// Valid also bounds the nesting, and so the recursion below.
	if !json.Valid(data) {
		return nil, errors.New("not valid JSON")
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	value, err := parseValue(d)
	if err != nil {
		return nil, err
	}
	o, ok := value.(*object)
	if !ok {
		return nil, errors.New("not a JSON object")
	}
	return o, nil
}

func parseValue(d *json.Decoder) (any, error) {
	token, err := d.Token()
	if _, nested := token.(json.Delim); err != nil || !nested {
		return token, err
	}
	items := []any{}
	for d.More() {
		item, err := parseValue(d)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := d.Token(); err != nil {
		return nil, err
	}
	if token == json.Delim('{') {
		return newObject(items...), nil
	}
	return items, nil
}
