// Package lexical scores commits and files by BM25, in an embedded index or in
// Elasticsearch. Both take the same terms, and count statistics per repository.
package lexical

import (
	"context"
	"errors"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// ErrMissing is wrapped by the error of a search on an index that has lost
// commits. Missing then lists them, and adding them again mends it.
var ErrMissing = errors.New("the text index lacks commits")

// BM25's parameters, as in Lucene: idf * tf / (tf + k1*(1 - b + b*length/mean)),
// with idf = ln(1 + (n - df + 0.5)/(df + 0.5)). n and mean count only the
// documents in which the field is not empty.
const (
	k1 = 1.2
	b  = 0.75
)

// Field is a searchable part of a commit.
type Field uint8

// The fields. File has one document per changed file; the others, one per commit.
const (
	Message Field = iota
	Diff          // all the commit's files together
	Paths
	Hunks // the declarations that enclose the changes
	File
)

// Documents returns how many documents the field has in a log.
func (f Field) Documents(log *commits.Log) int {
	if f == File {
		return int(log.Files)
	}
	return len(log.Commits)
}

// MaxDepth is the most that a [Query] can be sure to get.
const MaxDepth = 10_000

// Query asks for the BM25 score of each document of a field.
type Query struct {
	Field Field
	Terms []token.Term
	// Depth is how many of the best are needed, by default MaxDepth. A back end may leave the rest at zero.
	Depth int
}

// Count is a term and how often it occurs.
type Count struct {
	Term token.Term
	N    uint32
}

// Doc is one commit's terms. Each list holds a term at most once.
type Doc struct {
	Commit                int32
	Message, Paths, Hunks []Count
	// Files is parallel to the commit's Files; their sum is the Diff field.
	Files [][]Count
}

// Index is one repository's index. It has one writer and any number of readers.
type Index interface {
	// Missing lists, in order, the log's commits that the index lacks.
	Missing(ctx context.Context, log *commits.Log) ([]int32, error)
	// Add durably stores commits, in order. It reads only those entries of log, and their paths.
	Add(ctx context.Context, log *commits.Log, docs []Doc) error
	// Flush makes what was added searchable.
	Flush(ctx context.Context) error
	// Clear drops the log's commits, so that they can be added with other terms.
	Clear(ctx context.Context, log *commits.Log) error
	// Search returns, for each query, a score for each of the log's commits, or for File, each of its files.
	Search(ctx context.Context, log *commits.Log, queries ...Query) ([][]float32, error)
	// Frequencies returns how many of the field's documents hold each term.
	Frequencies(ctx context.Context, field Field, terms []token.Term) ([]int, error)
	Close() error
}
