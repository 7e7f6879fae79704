package feeds

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
)

// slowFeed answers every lookup after a delay.
type slowFeed struct {
	Feed
	lateness
	name  string
	delay time.Duration
}

func (f *slowFeed) Name() string { return f.name }

func (f *slowFeed) Lookup(ctx context.Context, id string) ([]advisory.Advisory, error) {
	if err := sleep(ctx, f.delay); err != nil {
		return nil, err
	}
	return []advisory.Advisory{{ID: id, Sources: []string{f.name}}}, nil
}

func TestAFeedThatHangsHoldsUpNoLookup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mitre := &slowFeed{name: advisory.MITRE}
		nvd := &slowFeed{name: advisory.NVD}
		expect := func(wantRecords int, wantErr error, wantWait time.Duration, sources ...Feed) {
			t.Helper()
			began := time.Now()
			records, err := Lookup(t.Context(), "CVE-2031-1000", sources...)
			if len(records) != wantRecords || !errors.Is(err, wantErr) || time.Since(began) != wantWait {
				t.Errorf("%d records and %v after %v", len(records), err, time.Since(began))
			}
		}
		nvd.delay = 7 * time.Second
		expect(2, nil, nvd.delay, mitre, nvd)
		nvd.delay = time.Hour
		expect(1, errLate, lookupGrace, mitre, nvd)
		expect(1, errLate, hungGrace, mitre, nvd)
		expect(0, errLate, lookupLimit, nvd)
		nvd.delay = 7 * time.Second
		time.Sleep(hungFor + time.Second)
		expect(2, nil, nvd.delay, mitre, nvd)
	})
}
