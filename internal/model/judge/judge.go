// Package judge has a chat model read an advisory and a few commits, and pick
// the fix or none. All that it reads is untrusted, and so is its answer: only a
// number from the list is acted on, and its words are passed on as its own.
package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/model/openai"
)

const (
	// MaxCandidates is how many commits the model reads.
	MaxCandidates = 5
	// DefaultHourlyLimit is what a zero [Options.HourlyLimit] stands for.
	DefaultHourlyLimit = 100

	// patience bounds one reading, and outagePause is how long a server that failed is left alone.
	patience    = 3 * time.Minute
	outagePause = time.Minute
	// maxRequests bounds the requests of one reading, as it finds out what the server takes.
	maxRequests = 4
)

var (
	errOverLimit = errors.New("its hourly limit is used up")
	errPaused    = errors.New("it failed a moment ago")
)

// Options name the model. Only URL is required.
type Options struct {
	// URL is an OpenAI-compatible chat endpoint.
	URL string
	// Model may be empty if the server has only one.
	Model  string
	APIKey string
	// HourlyLimit caps the readings that the cache cannot answer.
	HourlyLimit int
	// Calibration is a file that `patchtrace eval --calibrate-judge` wrote.
	Calibration string
}

// Question is an advisory's text, and the candidates in the ranker's order.
type Question struct {
	Advisory   string
	Candidates []commits.Change
}

// Answer is a model's opinion.
type Answer struct {
	Model string
	// Choice counts the candidates from 1. It is 0 for none of them.
	Choice int
	// Reason is one short line of printable text.
	Reason string
}

// Judge is safe for concurrent use.
type Judge struct {
	client      *openai.Client
	cache       *cache
	limit       *rate.Limiter
	calibration Calibration

	mu          sync.Mutex
	model       string
	pausedUntil time.Time
}

// Open asks the server nothing yet. Answers are kept in cacheDir.
func Open(o Options, cacheDir string) (*Judge, error) {
	if o.HourlyLimit < 0 {
		return nil, errors.New("the judge's limit is negative")
	}
	client, err := openai.New(o.URL, "chat/completions", o.APIKey)
	if err != nil {
		return nil, err
	}
	perHour := cmp.Or(o.HourlyLimit, DefaultHourlyLimit)
	j := &Judge{
		client: client,
		cache:  &cache{dir: cacheDir, capacity: maxCached},
		limit:  rate.NewLimiter(rate.Limit(float64(perHour)/time.Hour.Seconds()), perHour),
		model:  o.Model,
	}
	if o.Calibration != "" {
		j.calibration, err = readCalibration(o.Calibration)
	}
	return j, err
}

// Read returns the model's answer, from the cache if it was asked the same before.
func (j *Judge) Read(ctx context.Context, q Question) (Answer, error) {
	reading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer, err := j.read(reading, q)
	if err == nil {
		return answer, nil
	}
	serverFailed := !errors.Is(err, errOverLimit) && !errors.Is(err, errPaused) && !errors.Is(err, errUnusable)
	if serverFailed && ctx.Err() == nil {
		j.pause()
	}
	return Answer{}, fmt.Errorf("ask the judge: %w", err)
}

func (j *Judge) read(ctx context.Context, q Question) (Answer, error) {
	model, err := j.modelName(ctx)
	if err != nil {
		return Answer{}, err
	}
	name := cmp.Or(model, j.client.Host())
	key := cacheKey(name, prompt(q, promptRoom))
	reply, cached := j.cache.get(key)
	if !cached {
		reply, err = j.ask(ctx, model, q)
		if err != nil {
			return Answer{}, err
		}
		// A reply that is of no use is kept too: asking again would cost as much, and give the same.
		j.cache.put(key, reply)
	}
	answer, err := parseAnswer(reply, len(q.Candidates))
	answer.Model = name
	return answer, err
}

// ask shortens the question, or leaves out the answer's schema, if the server needs that.
func (j *Judge) ask(ctx context.Context, model string, q Question) (reply string, err error) {
	if j.paused() {
		return "", errPaused
	}
	if !j.limit.Allow() {
		return "", errOverLimit
	}
	chat := openai.Chat{Model: model, MaxTokens: maxReplyTokens, Schema: answerSchema(len(q.Candidates))}
	room := promptRoom
	for range maxRequests {
		chat.Messages = prompt(q, room)
		reply, err = j.client.Complete(ctx, chat)
		var refusal *openai.Error
		switch {
		case !errors.As(err, &refusal):
			return reply, err
		case refusal.TooLong():
			room /= 2
		case chat.Schema != nil && refusesTheForm(refusal.Status):
			chat.Schema = nil
		default:
			return "", err
		}
	}
	return "", err
}

func refusesTheForm(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
}

// modelName returns the model to ask for, which is "" on a server that lists none.
func (j *Judge) modelName(ctx context.Context) (string, error) {
	j.mu.Lock()
	model := j.model
	j.mu.Unlock()
	if model != "" {
		return model, nil
	}
	if j.paused() {
		return "", errPaused
	}
	model, err := j.client.Model(ctx)
	if err != nil {
		return "", err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.model = model
	return model, nil
}

func (j *Judge) paused() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return time.Now().Before(j.pausedUntil)
}

func (j *Judge) pause() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pausedUntil = time.Now().Add(outagePause)
}
