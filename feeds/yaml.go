package feeds

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	documentMark = regexp.MustCompile(`(?m)^---(?:[ \t]|$)`)
	yamlLine     = regexp.MustCompile(`^yaml: line (\d+): `)
)

// readYAML splits the documents itself, because a decoder stops at the first bad one.
func (p *parser) readYAML() (used int) {
	start := 0
	for _, mark := range documentMark.FindAllIndex(p.text, -1) {
		p.document(start, mark[0])
		start = mark[0]
	}
	if p.more && start > 0 {
		return start
	}
	p.document(start, len(p.text))
	return len(p.text)
}

func (p *parser) document(start, end int) {
	text := p.text[start:end]
	if len(text) > maxRecordSize {
		p.fail(start, findID(text), errRecordSize)
		return
	}
	if strings.HasPrefix(string(text[:min(len(text), 5)]), "%YAML") {
		return // a directive for the document that follows
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
		if m := yamlLine.FindStringSubmatch(err.Error()); m != nil {
			line, _ = strconv.Atoi(m[1])
			message = strings.TrimPrefix(err.Error(), m[0])
		}
		p.problems = append(p.problems, &RecordError{File: p.name, Line: p.line(start) + line - 1, Record: findID(text), Err: errors.New("is neither JSON nor valid YAML: " + message)})
		return
	}
	if len(root.Content) == 0 || root.Content[0].ShortTag() == "!!null" {
		return
	}
	if root.Content[0].Kind == yaml.ScalarNode {
		p.fail(start, "", errUnrecognised)
		return
	}
	raw, err := appendJSON(nil, root.Content[0], "", 0)
	if err != nil {
		p.fail(start, findID(text), err)
		return
	}
	p.value(raw, start, 0)
}

// appendJSON converts a node, keeping the order of keys and the spelling of versions and dates.
func appendJSON(out []byte, node *yaml.Node, key string, depth int) (_ []byte, err error) {
	switch {
	case depth > maxDepth:
		return nil, errTooDeep
	case len(out) > maxRecordSize: // aliases can multiply a small file
		return nil, errRecordSize
	}
	switch node.Kind {
	case yaml.AliasNode:
		return appendJSON(out, node.Alias, key, depth+1)
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range node.Content {
			if i > 0 {
				out = append(out, ',')
			}
			if out, err = appendJSON(out, item, key, depth+1); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case yaml.MappingNode:
		out = append(out, '{')
		seen := map[string]bool{}
		for pair := range slices.Chunk(node.Content, 2) {
			name := pair[0].Value
			if seen[name] {
				return nil, fmt.Errorf("has the key %s twice: put a line of --- between records", quote(name))
			}
			if seen[name] = true; len(seen) > 1 {
				out = append(out, ',')
			}
			if out, err = appendJSON(append(appendString(out, name), ':'), pair[1], name, depth+1); err != nil {
				return nil, err
			}
		}
		return append(out, '}'), nil
	}
	switch node.ShortTag() {
	case "!!null":
		return append(out, "null"...), nil
	case "!!bool":
		return append(out, strings.ToLower(node.Value)...), validLiteral(strings.ToLower(node.Value))
	case "!!int", "!!float":
		// Version 1.10 is not the number 1.1.
		isVersion := slices.Contains([]string{"introduced", "fixed", "last_affected", "limit", "versions", "schema_version"}, key)
		if !isVersion && validLiteral(node.Value) == nil {
			return append(out, node.Value...), nil
		}
	}
	return appendString(out, node.Value), nil
}

// validLiteral guards against a tag, such as !!bool, on a value that belies it.
func validLiteral(value string) error {
	if !json.Valid([]byte(value)) || strings.ContainsAny(value, `{[" `) {
		return fmt.Errorf("has %s where its YAML tag says otherwise", quote(value))
	}
	return nil
}

func appendString(out []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string always encodes
	return append(out, quoted...)
}
