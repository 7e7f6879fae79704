package consumers

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
)

const (
	firstCVE  = "CVE-2024-1000"
	secondCVE = "CVE-2024-2000"
	theGHSA   = "GHSA-aaaa-bbbb-cccc"
	thePYSEC  = "PYSEC-2024-1"
)

// ghsaOn is a version of GitHub's record, which is about a CVE or else stands alone.
func ghsaOn(id string, day int) advisory.Advisory {
	r := record("github", theGHSA, id)
	if id != theGHSA {
		r.Aliases = []string{theGHSA}
	}
	r.Modified = time.Date(2024, 1, day, 0, 0, 0, 0, time.UTC)
	return r
}

func TestARecordLeavesTheCVEThatItWasWronglyAbout(t *testing.T) {
	others := []advisory.Advisory{
		record("mitre", firstCVE, firstCVE), record("mitre", secondCVE, secondCVE), record("osv", thePYSEC, thePYSEC, theGHSA),
	}
	for name, versions := range map[string][]advisory.Advisory{
		"to another":       {ghsaOn(firstCVE, 1), ghsaOn(secondCVE, 2)},
		"to none":          {ghsaOn(theGHSA, 1), ghsaOn(firstCVE, 2), ghsaOn(theGHSA, 3)},
		"and back":         {ghsaOn(firstCVE, 1), ghsaOn(secondCVE, 2), ghsaOn(firstCVE, 3)},
		"the old one last": {ghsaOn(secondCVE, 2), ghsaOn(firstCVE, 1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, publish := merging(t)
			publish(others...)
			for _, version := range versions {
				if must(l.Published(t.Context(), "github", version)) {
					t.Errorf("the version about %s would not be published", version.ID)
				}
				publish(version)
			}
			final := slices.MaxFunc(versions, func(a, b advisory.Advisory) int { return a.Modified.Compare(b.Modified) })
			for _, want := range advisory.Group(append(slices.Clone(others), final)) {
				for _, id := range want.IDs() {
					if got := must(l.Dossier(t.Context(), id)).Advisory(); got.Fingerprint() != want.Fingerprint() {
						t.Errorf("%s:\n got %+v\nwant %+v", id, got, want)
					}
				}
			}
		})
	}
}

func TestADateInTheFutureBlocksNoEdit(t *testing.T) {
	l, publish := merging(t)
	misdated := record("mitre", firstCVE, firstCVE)
	misdated.Modified = time.Now().AddDate(50, 0, 0)
	publish(misdated)

	rejection := record("nvd", firstCVE, firstCVE)
	rejection.Rejected = true
	rejection.Modified = time.Now().Add(time.Second)
	publish(rejection)
	if !must(l.Dossier(t.Context(), firstCVE)).Advisory().Rejected {
		t.Error("another source's later rejection was ignored")
	}

	edited := misdated
	edited.Description = "corrected"
	edited.Modified = time.Now().AddDate(-1, 0, 0)
	publish(edited)
	if got := must(l.Dossier(t.Context(), firstCVE)).Advisory().Description; got != "corrected" {
		t.Errorf("the description is %q", got)
	}
}

func TestRecordsThatEachFillAMessageAreAllKept(t *testing.T) {
	l, publish := merging(t)
	noise := rand.NewChaCha8([32]byte{})
	sources := []string{"mitre", "nvd", "github"}
	for _, source := range sources {
		text := make([]byte, 750_000)
		must(noise.Read(text))
		r := record(source, firstCVE, firstCVE)
		r.Details = base64.StdEncoding.EncodeToString(text)
		publish(r)
	}
	if got := must(l.Dossier(t.Context(), firstCVE)).Advisory().Sources; len(got) != len(sources) {
		t.Errorf("the dossier has the records of %v", got)
	}
}
