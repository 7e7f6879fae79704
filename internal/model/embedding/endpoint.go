package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/model/openai"
)

const (
	defaultBatchSize = 32
	defaultMaxTokens = 512 // the paper's recall fell with more
	requestsAtOnce   = 4
	// Only the server knows its tokens. These guess how many bytes make one: low
	// if it refuses long texts, and high if it cuts them itself.
	bytesPerToken, bytesPerTokenAtMost = 3, 6
)

// GritLM's markers, around the instructions of the SITPatchTracer paper.
const (
	gritQuery  = "<|user|>\nRepresent this CVE description to retrieve the commit (commit message + diff code) that patches this CVE.\n<|embed|>\n"
	gritChange = "<|user|>\nThis is a commit (commit message + diff code) of a repository. Represent it to retrieve the patching commit for a CVE description:\n<|embed|>\n"
)

type endpoint struct {
	client                         *openai.Client
	name, model                    string
	queryPrefix, changePrefix      string
	batchSize, maxTokens, maxBytes int
	// serverCuts asks for vLLM's truncation, until a server objects to it.
	serverCuts atomic.Bool
	dimension  atomic.Int64
}

// openEndpoint needs the server to be up only if the model is not named.
func openEndpoint(ctx context.Context, o Options) (Embedder, error) {
	client, err := openai.New(o.Source, "embeddings", o.APIKey)
	if err != nil {
		return nil, err
	}
	if o.Model == "" {
		if o.Model, err = client.Model(ctx); err != nil {
			return nil, fmt.Errorf("find the embedder's model: %w", err)
		}
	}
	e := &endpoint{
		client: client, model: o.Model, name: "endpoint:" + cmp.Or(o.Model, client.Host()),
		batchSize: cmp.Or(o.BatchSize, defaultBatchSize), maxTokens: cmp.Or(o.MaxTokens, defaultMaxTokens),
	}
	e.maxBytes = e.maxTokens * bytesPerToken
	// Whatever changes the vectors is part of the name, so that they never mix.
	if o.Preset == "gritlm" || o.Preset == "" && strings.Contains(strings.ToLower(o.Model), "gritlm") {
		e.name += "+gritlm"
		e.queryPrefix, e.changePrefix, e.maxBytes = gritQuery, gritChange, e.maxTokens*bytesPerTokenAtMost
		e.serverCuts.Store(true)
	}
	e.name += tokenSuffix(e.maxTokens)
	return e, nil
}

func (e *endpoint) Name() string { return e.name }

func (e *endpoint) Queries(ctx context.Context, texts []string) ([][]float32, error) {
	return e.embed(ctx, e.queryPrefix, texts)
}

func (e *endpoint) Changes(ctx context.Context, changes []commits.Change) ([]Vectors, error) {
	var texts []string
	for _, c := range changes {
		// A long message would leave no room for the diff, and make all its files alike.
		head := "Commit message: " + cutText(strings.TrimSpace(c.Message), e.maxTokens*bytesPerToken/2) + ", Diff code: "
		whole := len(texts)
		texts = append(texts, head)
		for _, f := range c.Files {
			diff := fmt.Sprintf("diff --git a/%s b/%[1]s\n%s\n", f.Path, strings.TrimSuffix(f.Diff, "\n"))
			texts = append(texts, head+diff)
			if len(texts[whole]) < e.maxBytes {
				texts[whole] += diff
			}
		}
	}
	flat, err := e.embed(ctx, e.changePrefix, texts)
	if err != nil {
		return nil, err
	}
	vectors := make([]Vectors, len(changes))
	for i, c := range changes {
		n := 1 + len(c.Files)
		vectors[i], flat = Vectors{flat[0], flat[1:n:n]}, flat[n:]
	}
	return vectors, nil
}

// cutText returns valid UTF-8 of at most n bytes.
func cutText(text string, n int) string { return strings.ToValidUTF8(text[:min(len(text), n)], "") }

// embed sends each distinct text once, which halves the cost of a commit of one file.
func (e *endpoint) embed(ctx context.Context, prefix string, texts []string) ([][]float32, error) {
	const filler = "." // servers refuse an empty text, yet only they know the length of its zeros
	var distinct []string
	seen, positions := map[string]int{}, make([]int, len(texts))
	for i, text := range texts {
		text = cmp.Or(cutText(strings.TrimSpace(text), e.maxBytes), filler)
		if _, ok := seen[text]; !ok {
			seen[text], distinct = len(distinct), append(distinct, text)
		}
		positions[i] = seen[text]
	}
	answers := make([][]float32, len(distinct))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for start := 0; start < len(distinct); start += e.batchSize {
		end := min(start+e.batchSize, len(distinct))
		group.Go(func() error { return e.fit(ctx, prefix, distinct[start:end], answers[start:end]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	for i, at := range positions {
		if vectors[i] = slices.Clone(answers[at]); distinct[at] == filler {
			clear(vectors[i])
		}
	}
	return vectors, nil
}

// fit fills out, shortening only the texts that the server finds too long, so
// that a text's vector does not depend on its batch.
func (e *endpoint) fit(ctx context.Context, prefix string, texts []string, out [][]float32) error {
	const shortest = 16
	serverCuts := e.serverCuts.Load()
	err := e.request(ctx, prefix, texts, out, serverCuts)
	var refusal *openai.Error
	switch {
	case !errors.As(err, &refusal):
		return err
	case serverCuts && refusal.Mentions("truncate_prompt_tokens", "truncation_side"):
		e.serverCuts.Store(false)
		return e.fit(ctx, prefix, texts, out)
	case !refusal.TooLong(), len(texts) == 1 && len(texts[0]) <= shortest:
		return err
	case len(texts) == 1:
		return e.fit(ctx, prefix, []string{cutText(texts[0], len(texts[0])*3/4)}, out)
	}
	for i := range texts {
		if err := e.fit(ctx, prefix, texts[i:i+1], out[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (e *endpoint) request(ctx context.Context, prefix string, texts []string, out [][]float32, serverCuts bool) error {
	input := make([]string, len(texts))
	for i, text := range texts {
		input[i] = prefix + text
	}
	request := map[string]any{"input": input}
	if e.model != "" {
		request["model"] = e.model
	}
	if serverCuts {
		// Some versions of vLLM keep the tail unless told, which loses the instruction.
		request["truncate_prompt_tokens"], request["truncation_side"] = e.maxTokens, "right"
	}
	var reply struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
	}
	if err := e.client.Post(ctx, request, &reply); err != nil {
		return err
	}
	if len(reply.Data) != len(texts) {
		return fmt.Errorf("%s sent %d embeddings for %d texts", e.client.Host(), len(reply.Data), len(texts))
	}
	for _, d := range reply.Data {
		if d.Index < 0 || d.Index >= len(out) || out[d.Index] != nil || len(d.Embedding) == 0 {
			return fmt.Errorf("%s sent an embedding that is empty, repeated or out of range (index %d)", e.client.Host(), d.Index)
		}
		e.dimension.CompareAndSwap(0, int64(len(d.Embedding)))
		if want := e.dimension.Load(); int64(len(d.Embedding)) != want {
			return fmt.Errorf("%s sent %d dimensions, after %d before", e.client.Host(), len(d.Embedding), want)
		}
		out[d.Index] = toUnit(d.Embedding)
	}
	return nil
}
