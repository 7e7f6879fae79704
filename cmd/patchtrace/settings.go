package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/internal/text/textfile"
)

const maxConfigSize = 1 << 20

// settings gives a flag that the command line left out the value of its
// variable, or else of its key in the config file. Kong's own support puts the
// file above the variables, ignores unknown keys, and quotes values in errors.
type settings struct {
	path    string
	entries map[string]entry // by flag name; nil until the file is read
	err     error
}

// entry is a key of the config file.
type entry struct {
	line   int
	values []string
	isList bool
}

// Validate implements [kong.Resolver]. It reports what is wrong with the file as a whole.
func (s *settings) Validate(*kong.Application) error { return s.err }

// Resolve implements [kong.Resolver].
func (s *settings) Resolve(command *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if s.entries == nil {
		s.entries = map[string]entry{}
		if s.path = configPath(command); s.path != "" {
			if err := s.load(flagNames(command.Model)); err != nil {
				s.err = fmt.Errorf("config file %s: %w", s.path, err)
			}
		}
	}
	if !isSetting(flag) {
		return nil, nil
	}
	name := variable(flag.Name)
	if text := strings.TrimSpace(os.Getenv(name)); text != "" {
		values := []string{text}
		if flag.IsSlice() {
			values = splitList(text)
		}
		return checked(flag, values, "variable "+name)
	}
	e := s.entries[flag.Name]
	where := fmt.Sprintf("%s, line %d", s.path, e.line)
	switch {
	case e.isList && !flag.IsSlice():
		return nil, fmt.Errorf("%s: want one value, not a list", where)
	case len(e.values) == 0:
		return nil, nil
	case !e.isList && flag.IsSlice() && flag.Tag.Sep != -1:
		return checked(flag, splitList(e.values[0]), where)
	}
	return checked(flag, e.values, where)
}

// checked returns values in the form that kong decodes, after a trial run whose
// error can say where they came from.
func checked(flag *kong.Flag, values []string, where string) (any, error) {
	if flag.IsSlice() {
		list := make([]any, len(values))
		for i, v := range values {
			list[i] = v
		}
		return list, nil
	}
	if flag.Enum != "" && !flag.EnumMap()[strings.ToLower(values[0])] {
		choices := slices.DeleteFunc(flag.EnumSlice(), func(s string) bool { return s == "" })
		return nil, fmt.Errorf("%s: want one of %s, not %q", where, strings.Join(choices, ", "), values[0])
	}
	scan := kong.Scan().PushTyped(values[0], kong.FlagValueToken)
	if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: scan}, flag.Target); err != nil {
		return nil, fmt.Errorf("%s: %w", where, err)
	}
	return values[0], nil
}

func isSetting(flag *kong.Flag) bool {
	return !slices.Contains([]string{"help", "version", "config"}, flag.Name)
}

func variable(flag string) string {
	return "PATCHTRACE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// splitList splits at line ends and commas. `\,` is a comma within an item.
func splitList(text string) (items []string) {
	for line := range strings.Lines(text) {
		for _, item := range kong.SplitEscaped(line, ',') {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

func configPath(command *kong.Context) string {
	for _, flag := range command.Flags() {
		if path, _ := command.FlagValue(flag).(string); flag.Name == "config" && path != "" {
			return path
		}
	}
	return strings.TrimSpace(os.Getenv(variable("config")))
}

// flagNames lists the settings of every command, since one file serves them all.
func flagNames(app *kong.Application) (names []string) {
	_ = kong.Visit(app, func(node kong.Visitable, next kong.Next) error { // the visitor returns no error
		if flag, ok := node.(*kong.Flag); ok && isSetting(flag) {
			names = append(names, flag.Name)
		}
		return next(nil)
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *settings) load(known []string) error {
	root, err := readConfig(s.path)
	if err != nil || root == nil {
		return err
	}
	var errs []error
	for pair := range slices.Chunk(root.Content, 2) {
		key := pair[0]
		name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key.Value)), "_", "-")
		e, err := readEntry(pair[1])
		if !slices.Contains(known, name) {
			err = unknownKey(name, known)
		} else if first, twice := s.entries[name]; twice {
			err = fmt.Errorf("%s is already set on line %d", name, first.line)
		} else if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
		if e.line = key.Line; err != nil {
			errs = append(errs, fmt.Errorf("line %d: %w", key.Line, err))
			continue
		}
		s.entries[name] = e
	}
	return errors.Join(errs[:min(len(errs), 10)]...)
}

// readConfig returns the file's mapping, or nil if it sets nothing.
func readConfig(path string) (root *yaml.Node, err error) {
	file, err := os.Open(kong.ExpandPath(path))
	if err != nil {
		return nil, terse.WithoutPath(err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxConfigSize+1))
	if err != nil {
		return nil, terse.WithoutPath(err)
	}
	if len(data) > maxConfigSize {
		return nil, fmt.Errorf("is larger than %v", byteSize(maxConfigSize))
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(blankLines(data))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, fmt.Errorf("is not YAML or JSON: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		switch node := document.Content[0]; {
		case node.ShortTag() == "!!null":
		case node.Kind != yaml.MappingNode:
			return nil, fmt.Errorf(`line %d: want lines such as "top: 5"`, node.Line)
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts; want one", node.Line)
		default:
			root = node
		}
	}
}

// blankLines empties the lines that hold only white space: YAML refuses a tab there.
func blankLines(data []byte) []byte {
	lines := bytes.Split(data, []byte("\n"))
	for i, line := range lines {
		if len(bytes.TrimSpace(line)) == 0 {
			lines[i] = nil
		}
	}
	return bytes.Join(lines, []byte("\n"))
}

// readEntry keeps each value as it was written, so that a key such as 0123 or
// "off" does not pass through a number or a boolean.
func readEntry(node *yaml.Node) (entry, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	e, items := entry{}, []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		e.isList, items = true, node.Content
	}
	for _, item := range items {
		if item.Kind == yaml.AliasNode {
			item = item.Alias
		}
		if item.Kind != yaml.ScalarNode {
			return e, errors.New("want a value or a list of values, written as on the command line")
		}
		if value := strings.TrimSpace(item.Value); value != "" && item.ShortTag() != "!!null" {
			e.values = append(e.values, value)
		}
	}
	return e, nil
}

func unknownKey(name string, known []string) error {
	// A line that lacks its colon makes a key of the value too, which may be a secret.
	if end := strings.IndexAny(name, " =:"); end >= 0 {
		return fmt.Errorf("unknown key starting %.40q; want a colon and a space after a key", name[:end])
	}
	if len(name) <= 40 {
		nearest := slices.MinFunc(known, func(a, b string) int { return distance(name, a) - distance(name, b) })
		if distance(name, nearest) <= 2 {
			return fmt.Errorf("unknown key %q; did you mean %q?", name, nearest)
		}
	}
	return fmt.Errorf("unknown key %.40q; keys are the names of flags", name)
}

// distance is the number of single-byte edits from a to b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
