package embedding

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/model/embedding/subword"
)

// A model is these two files, in its folder or, if Sentence Transformers saved
// it, one below. Its config.json adds nothing, as all our vectors have unit length.
const (
	tokenizerFile = "tokenizer.json"
	tensorFile    = "model.safetensors"
	nestedFolder  = "0_StaticEmbedding"
)

// model2vec sums a vector for each token of a text.
type model2vec struct {
	name      string
	tokenizer *subword.Tokenizer
	vectors   tensor
	// Both are by token, and optional. With rows, tokens share vectors.
	weights, rows []float32
	maxTokens     int
}

func openModel2Vec(ctx context.Context, o Options) (Embedder, error) {
	dir, err := findModel(ctx, o)
	var m *model2vec
	if err == nil {
		m, err = readModel2Vec(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("load the embedder %s: %w", o.Source, err)
	}
	m.maxTokens = cmp.Or(o.MaxTokens, defaultMaxTokens)
	m.name += tokenSuffix(m.maxTokens)
	return m, nil
}

// findModel prefers a folder to a Hugging Face model of the same name.
func findModel(ctx context.Context, o Options) (string, error) {
	info, err := os.Stat(o.Source)
	switch {
	case err == nil && info.IsDir():
		return filepath.Abs(o.Source)
	case err == nil:
		return "", errors.New("name the model's folder, not a file")
	case !errors.Is(err, fs.ErrNotExist):
		return "", err
	case !hubName.MatchString(o.Source):
		return "", errors.New("it is not a folder, a Hugging Face name (OWNER/MODEL) or a URL (http://HOST:PORT)")
	}
	return download(ctx, o)
}

func readModel2Vec(dir string) (*model2vec, error) {
	label := filepath.Base(dir)
	if _, err := os.Stat(filepath.Join(dir, nestedFolder, tensorFile)); err == nil {
		dir = filepath.Join(dir, nestedFolder)
	}
	tokenizer, err := os.ReadFile(filepath.Join(dir, tokenizerFile))
	if err != nil {
		return nil, err
	}
	tensors, err := os.ReadFile(filepath.Join(dir, tensorFile))
	if err != nil {
		return nil, err
	}
	m, err := parseModel2Vec(tokenizer, tensors)
	if err != nil {
		return nil, fmt.Errorf("%s%c%w", dir, filepath.Separator, err)
	}
	// A model that is trained again under its old name must not meet its old vectors.
	digest := sha256.New()
	digest.Write(tokenizer)
	digest.Write(tensors)
	m.name = fmt.Sprintf("model2vec:%s@%x", label, digest.Sum(nil)[:4])
	return m, nil
}

func parseModel2Vec(tokenizer, tensors []byte) (_ *model2vec, err error) {
	m := &model2vec{maxTokens: defaultMaxTokens}
	if m.tokenizer, err = subword.Parse(tokenizer); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	if err := m.parseTensors(tensors); err != nil {
		return nil, fmt.Errorf("%s: %w", tensorFile, err)
	}
	return m, nil
}

var errNotStatic = errors.New("this is not a Model2Vec model; serve any other kind behind an embeddings endpoint and give its URL")

func (m *model2vec) parseTensors(data []byte) error {
	file, err := parseSafetensors(data)
	if err != nil {
		return err
	}
	var tensors [4]tensor
	for i, name := range []string{"embeddings", "embedding.weight", "weights", "mapping"} {
		if tensors[i], err = file.tensor(name); err != nil {
			return err
		}
	}
	if m.vectors, m.weights, m.rows = tensors[0], tensors[2].values, tensors[3].values; m.vectors.rows == 0 {
		m.vectors = tensors[1]
	}
	switch tokens := m.tokenizer.Size(); {
	case m.vectors.rows == 0:
		return errNotStatic
	case m.rows == nil && m.vectors.rows < tokens, m.rows != nil && len(m.rows) < tokens, m.weights != nil && len(m.weights) < tokens:
		return fmt.Errorf("it does not cover the tokenizer's %d tokens", tokens)
	case slices.ContainsFunc(m.rows, func(row float32) bool { return row < 0 || int(row) >= m.vectors.rows }):
		return errors.New("its mapping names a vector that it lacks")
	}
	return nil
}

func (m *model2vec) Name() string { return m.name }

// encode spares the tokenizer text that is far beyond the limit.
func (m *model2vec) encode(text string, limit int) []int32 {
	const longToken = 16
	return m.tokenizer.Encode(text[:min(len(text), limit*longToken)], limit)
}

// add adds the tokens' vectors to sum, and returns it.
func (m *model2vec) add(sum []float32, tokens []int32) []float32 {
	for _, id := range tokens {
		row, weight := int(id), float32(1)
		if m.rows != nil {
			row = int(m.rows[id])
		}
		if m.weights != nil {
			weight = m.weights[id]
		}
		accumulate(sum, m.vectors.values[row*len(sum):], weight)
	}
	return sum
}

func (m *model2vec) sum(tokens []int32) []float32 {
	return m.add(make([]float32, m.vectors.columns), tokens)
}

func (m *model2vec) Queries(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = toUnit(m.sum(m.encode(text, m.maxTokens)))
	}
	return vectors, nil
}

// Changes embeds the message followed by the diff. The message gets at most half the tokens.
func (m *model2vec) Changes(ctx context.Context, changes []commits.Change) ([]Vectors, error) {
	out := make([]Vectors, len(changes))
	for i, c := range changes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		tokens := m.encode(c.Message, m.maxTokens/2)
		message, room := m.sum(tokens), m.maxTokens-len(tokens)
		var diff []int32
		out[i].Files = make([][]float32, len(c.Files))
		for j, f := range c.Files {
			tokens = m.encode(f.Path+"\n"+f.Diff, room)
			out[i].Files[j] = toUnit(m.add(slices.Clone(message), tokens))
			diff = append(diff, tokens[:min(len(tokens), room-len(diff))]...)
		}
		out[i].Commit = toUnit(m.add(message, diff))
	}
	return out, nil
}
