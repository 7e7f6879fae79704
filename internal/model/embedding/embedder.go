// Package embedding turns advisories and commits into vectors: with the
// built-in model, a Model2Vec model, or an OpenAI-style endpoint.
package embedding

import (
	"context"

	"github.com/patchtrace/patchtrace/internal/git/commits"
)

// Vectors belong to a Change; Files is parallel to its Files.
type Vectors struct {
	Commit []float32
	Files  [][]float32
}

// Embedder returns vectors of unit length, or all zeros for text that it cannot
// read. It is safe for concurrent use.
type Embedder interface {
	// Name identifies the vector space. It is shown in results, so holds no secret.
	Name() string
	// Queries embeds advisory texts.
	Queries(ctx context.Context, texts []string) ([][]float32, error)
	// Changes embeds commits, whole and file by file.
	Changes(ctx context.Context, changes []commits.Change) ([]Vectors, error)
}
