package embedding

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
)

// Options choose an embedder.
type Options struct {
	// Source is "" for the built-in model, a Model2Vec model's folder or Hugging
	// Face name, or the URL of an OpenAI-style endpoint.
	Source string
	// Model is the endpoint's model. It may be empty if the server has only one.
	Model  string
	APIKey string
	// Preset is "gritlm" or "none". The default is gritlm if the model's name says so.
	Preset string
	// BatchSize is the texts per request. The default is 32.
	BatchSize int
	// MaxTokens is where a text is cut. The default is 512.
	MaxTokens int
	// CacheDir keeps downloaded models. The default is in the user's cache folder.
	CacheDir string
	Logger   *slog.Logger
}

// Open returns the endpoint or the Model2Vec model that o.Source names.
func Open(ctx context.Context, o Options) (Embedder, error) {
	if o.BatchSize < 0 || o.MaxTokens < 0 {
		return nil, errors.New("the embedder's batch size and token limit cannot be negative")
	}
	if o.Preset != "" && o.Preset != "none" && o.Preset != "gritlm" {
		return nil, fmt.Errorf("unknown embedder preset %q: use gritlm or none", o.Preset)
	}
	if strings.Contains(o.Source, "://") {
		return openEndpoint(ctx, o)
	}
	return openModel2Vec(ctx, o)
}

// tokenSuffix is the part of an embedder's name that tells where it cuts texts.
func tokenSuffix(maxTokens int) string {
	if maxTokens == defaultMaxTokens {
		return ""
	}
	return fmt.Sprintf("+%dtokens", maxTokens)
}
