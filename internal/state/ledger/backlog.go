package ledger

import (
	"context"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/result"
)

// stageOf returns the stage that a consumer serves, or false if it is a subscriber's.
func stageOf(consumer string) (string, bool) {
	stage, _, _ := strings.Cut(consumer, "-")
	return stage, slices.Contains(Stages(), stage)
}

// recordPrefix begins the subjects of a source's records.
func recordPrefix(source string) string {
	return strings.TrimSuffix(result.AllAdvisories, ">") + source + "."
}

// Backlog counts the messages that each stage has not finished.
func (l *Ledger) Backlog(ctx context.Context) (map[string]int, error) {
	return backlogOf(ctx, l.advisories, l.work, l.results)
}

// Unmerged counts the records that wait to be merged.
func (l *Ledger) Unmerged(ctx context.Context) (int, error) {
	backlog, err := backlogOf(ctx, l.advisories)
	return backlog[Merge], err
}

func backlogOf(ctx context.Context, streams ...*bus.Stream) (map[string]int, error) {
	backlog := map[string]int{}
	for _, stream := range streams {
		consumers, err := stream.Consumers(ctx)
		if err != nil {
			return nil, err
		}
		for _, consumer := range consumers {
			if stage, own := stageOf(consumer.Name); own {
				backlog[stage] += bus.Unfinished(consumer)
			}
		}
	}
	return backlog, nil
}
