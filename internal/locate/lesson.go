package locate

import (
	"slices"
)

const (
	// votesToChallenge is how many advisories must agree before they count against what is established.
	votesToChallenge = 3
	// maxVotes bounds one repository's votes. With half of them it can no longer be displaced.
	maxVotes = 8
	// maxTaught bounds the repositories of one lesson.
	maxTaught = 4
)

// Lesson is what the daemon has learned under one key.
type Lesson struct {
	// Word is the repository that a curator named for the whole product.
	Word *Word `json:"word,omitempty"`
	// Votes are in the order of their arrival, at most one for an advisory.
	Votes []Vote `json:"votes,omitempty"`
}

// Vote is one advisory's repository.
type Vote struct {
	Advisory string `json:"advisory"`
	URL      string `json:"url"`
	// Exception is true if a curator named it for that advisory alone. It counts half.
	Exception bool `json:"exception,omitempty"`
}

// Cast replaces an advisory's vote, or withdraws it if v has no URL. It reports whether the lesson changed.
func (l *Lesson) Cast(v Vote) bool {
	if slices.Contains(l.Votes, v) {
		return false
	}
	before := len(l.Votes)
	l.Votes = slices.DeleteFunc(l.Votes, func(old Vote) bool { return old.Advisory == v.Advisory })
	withdrawn := len(l.Votes) < before
	if v.URL == "" || !l.hasRoom(v.URL) {
		return withdrawn
	}
	l.Votes = append(l.Votes, v)
	return true
}

func (l *Lesson) hasRoom(url string) bool {
	tallies := l.tally("")
	i := slices.IndexFunc(tallies, func(s standing) bool { return same(s.url, url) })
	if i < 0 {
		return len(tallies) < maxTaught
	}
	return tallies[i].advisories < maxVotes
}

// standing is one repository's votes.
type standing struct {
	url        string
	advisories int
	votes      float64
}

// tally counts the votes of all advisories but one, by repository, the first to get one first.
func (l Lesson) tally(except string) []standing {
	var all []standing
	for _, v := range l.Votes {
		if v.Advisory == except {
			continue
		}
		i := slices.IndexFunc(all, func(s standing) bool { return same(s.url, v.URL) })
		if i < 0 {
			i = len(all)
			all = append(all, standing{url: v.URL})
		}
		all[i].advisories++
		all[i].votes++
		if v.Exception {
			all[i].votes -= 0.5
		}
	}
	return all
}

// standings returns the repositories with a whole vote from other advisories than
// one. The holder comes first: the earliest, until another has over twice its votes.
func (l Lesson) standings(except string) []standing {
	all := slices.DeleteFunc(l.tally(except), func(s standing) bool { return s.votes < 1 })
	for i, s := range all {
		if s.votes >= votesToChallenge && s.votes > 2*all[0].votes {
			all[0], all[i] = all[i], all[0]
		}
	}
	return all
}

// Gist is the same for two lessons that make the same candidates.
func (l Lesson) Gist() string {
	gist := ""
	if l.Word != nil {
		gist = l.Word.choice().Reason + " " + l.Word.URL
	}
	for place, s := range l.standings("") {
		if place == 0 {
			gist += " holder " + s.url
		}
		if s.votes >= votesToChallenge {
			gist += " challenger " + s.url
		}
	}
	return gist
}
