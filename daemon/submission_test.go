package daemon

import (
	"context"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
)

func TestAnInterruptedSubmissionIsResumed(t *testing.T) {
	const size = 3*batchRecords + 10
	conn := natstest.Connect(t, natstest.Start(t, server.Options{}).ClientURL())
	l, err := ledger.Create(t.Context(), conn, ledger.Options{LeaseTTL: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	client := &Client{ledger: l}
	records := func(each func(n int, a *advisory.Advisory)) iter.Seq[advisory.Advisory] {
		return func(yield func(advisory.Advisory) bool) {
			for n := range size {
				a := advisory.Advisory{ID: fmt.Sprint("CVE-2031-", 1000+n)}
				each(n, &a)
				if !yield(a) {
					return
				}
			}
		}
	}
	refuse := func(err error) { t.Error(err) }

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err = client.SubmitAll(ctx, records(func(n int, _ *advisory.Advisory) {
		if n == 2*batchRecords {
			interrupt()
		}
	}), refuse)
	if err == nil {
		t.Fatal("the interruption went unnoticed")
	}

	// The second batch has changed since, so only the first is passed over.
	edited := records(func(n int, a *advisory.Advisory) {
		if n == batchRecords {
			a.Description = "edited"
		}
	})
	for _, want := range []Receipt{{Stored: size, Resumed: batchRecords}, {Stored: size}} {
		if got, err := client.SubmitAll(t.Context(), edited, refuse); err != nil || got != want {
			t.Errorf("got %+v and %v, want %+v", got, err, want)
		}
	}
}
