// Package entities asks a chat model which words of an advisory name things in
// the code. The model only chooses: a word that the description lacks is dropped,
// so neither a hallucination nor an injected instruction can add one.
package entities

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/model/openai"
)

const (
	maxEntities    = 20
	maxDescription = 4000 // characters; fits a small model's context
)

// Options name an OpenAI-style chat endpoint.
type Options struct {
	URL string
	// Model may be empty if the server has only one.
	Model  string
	APIKey string
}

const instruction = "You read the description of a software vulnerability. List the words in it that are likely to appear " +
	"in the source code: names of files, classes, functions, parameters, settings, protocols and components. " +
	"Leave out the product's name, version numbers and general security terms. " +
	"Copy each word exactly. Answer with the words alone, separated by commas."

// A worked example keeps small models to the format.
const (
	exampleDescription = "In Quillpad before 2.4.1, the render_preview function in notes/export.py does not escape the " +
		"footerText parameter when WebDAV is enabled, which lets remote attackers run scripts."
	exampleAnswer = "render_preview, notes/export.py, footerText, WebDAV"
)

// Ask returns the chosen words once each, spelled as in description.
func Ask(ctx context.Context, o Options, description string) ([]string, error) {
	client, err := openai.New(o.URL, "chat/completions", o.APIKey)
	if err != nil || strings.TrimSpace(description) == "" {
		return nil, err
	}
	if o.Model == "" {
		if o.Model, err = client.Model(ctx); err != nil {
			return nil, fmt.Errorf("find entities: %w", err)
		}
	}
	answer, err := client.Complete(ctx, openai.Chat{
		Model:     o.Model,
		MaxTokens: 256,
		Messages: []openai.Message{
			{Role: "system", Content: instruction},
			{Role: "user", Content: exampleDescription},
			{Role: "assistant", Content: exampleAnswer},
			{Role: "user", Content: fmt.Sprintf("%.*s", maxDescription, description)},
		},
	})
	if err != nil {
		return nil, fmt.Errorf("find entities: %w", err)
	}
	return keep(answer, description), nil
}

var (
	// name matches a word, or several joined as in a path or a qualified name.
	name   = regexp.MustCompile(`[\pL\pN_]+(?:(?:[./\\#-]|::|->)[\pL\pN_]+)*`)
	word   = regexp.MustCompile(`[\pL\pN_]+`)
	number = regexp.MustCompile(`^[vV]?\d+(?:[.-].*)?$`)
)

// keep reads the answer as loose words, so a list, JSON or prose all do.
func keep(answer, description string) []string {
	answer = openai.WithoutReasoning(answer)
	// Any run of a name's words counts as being in the description.
	spellings := map[string]string{}
	for _, n := range name.FindAllString(fmt.Sprintf("%.*s", maxDescription, description), -1) {
		const maxWords = 16
		words := word.FindAllStringIndex(n, maxWords)
		for i, first := range words {
			for _, last := range words[i:] {
				if run := n[first[0]:last[1]]; spellings[strings.ToLower(run)] == "" {
					spellings[strings.ToLower(run)] = run
				}
			}
		}
	}
	var kept []string
	for _, n := range name.FindAllString(answer, -1) {
		if s := spellings[strings.ToLower(n)]; len(s) > 1 && !number.MatchString(s) && !slices.Contains(kept, s) {
			if kept = append(kept, s); len(kept) == maxEntities {
				break
			}
		}
	}
	return kept
}
