package ranking

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/equivalent"
	"github.com/patchtrace/patchtrace/internal/text/query"
)

// reference is how a commit and the advisory point at each other. Each string
// is the id or ticket that they share.
type reference struct {
	cites, adds string
	// ticket is in the advisory and in the commit's message; pull, if it is a pull request.
	ticket string
	pull   bool
	// sharers counts the commits that name the ticket.
	sharers int
	// merged is what the merge that brought the commit in shares with the advisory.
	merged string
	// noted is a ticket or hash that stands beside the advisory's id in another commit.
	noted string
	// beside is the id or ticket that neighbour, a commit of only tests or documents, shares with the advisory.
	beside    string
	neighbour int32
}

type references struct {
	ids     map[string]bool
	of      map[int32]*reference
	tickets []ticket
	// mentions are the moments of the commits that name the advisory.
	mentions []moment
}

func (r references) at(c int32) *reference {
	if r.of[c] == nil {
		r.of[c] = &reference{}
	}
	return r.of[c]
}

const (
	// maxSharers drops a ticket that so many commits name that it singles out none.
	maxSharers = 60
	// maxMentions is how many of the commits that name the advisory are read for notes.
	maxMentions = 12
	// maxNotedHashes is how many hashes of one note are looked up.
	maxNotedHashes = 4
)

var (
	ownAdvisory = regexp.MustCompile(`(?i)/security/advisories/(GHSA(?:-\w{4}){3})`)
	urlTicket   = regexp.MustCompile(`[#/=]([A-Z]{2,}-\d+)\b`)
	shortHash   = regexp.MustCompile(`\b[0-9a-f]{7,40}\b`)
)

func (s *search) readReferences() {
	s.references = references{ids: map[string]bool{}, of: map[int32]*reference{}, tickets: s.tickets()}
	mentions := s.followIDs()
	s.followTickets()
	s.followBeside()
	s.followMerges()
	for _, c := range mentions[:min(len(mentions), maxMentions)] {
		at := moment{known: true, unix: s.log.Commits[c].CommitTime, position: int(s.position[c])}
		s.references.mentions = append(s.references.mentions, at)
		s.followNotes(c)
	}
}

// ownIDs returns the ids under which commits may name an advisory.
func ownIDs(a advisory.Advisory) []string {
	ids := append([]string{a.ID}, a.Aliases...)
	for _, ref := range a.References {
		// A project's own advisory may be linked without being an alias.
		if m := ownAdvisory.FindStringSubmatch(ref.URL); m != nil {
			ids = append(ids, m[1])
		}
	}
	return ids
}

// followIDs marks the commits that name the advisory, and returns them, oldest first.
func (s *search) followIDs() []int32 {
	r := s.references
	var mentions []int32
	for _, id := range ownIDs(s.req.Advisory) {
		key := strings.ToUpper(id)
		if r.ids[key] {
			continue
		}
		r.ids[key] = true
		for _, c := range s.citing[key] {
			r.at(c).cites = id
		}
		for _, c := range s.adding[key] {
			r.at(c).adds = id
		}
		mentions = slices.Concat(mentions, s.citing[key], s.adding[key])
	}
	slices.SortFunc(mentions, s.byPosition)
	return slices.Compact(mentions)
}

// followTickets marks the commits that name a ticket of the advisory. A pull request beats an issue.
func (s *search) followTickets() {
	for _, ticket := range s.references.tickets {
		sharers := s.citing[ticket.key]
		for _, c := range sharers {
			ref := s.references.at(c)
			better := ref.ticket == "" || ticket.pull && !ref.pull
			if better && len(sharers) <= maxSharers {
				ref.ticket = ticket.key
				ref.pull = ticket.pull
				ref.sharers = len(sharers)
			}
		}
	}
}

type ticket struct {
	key  string
	pull bool
}

func (s *search) tickets() []ticket {
	var tickets []ticket
	for _, t := range s.req.Advisory.Tickets() {
		tickets = append(tickets, ticket{strings.Replace(strings.ToUpper(t.Key), "BUG ", "#", 1), t.Pull})
	}
	for _, ref := range s.req.Advisory.References {
		if m := urlTicket.FindStringSubmatch(ref.URL); m != nil {
			tickets = append(tickets, ticket{key: m[1]})
		}
	}
	query.Citations(s.query.Prose, func(key string) {
		if !query.IsAdvisory(key) && len(key) > 2 {
			tickets = append(tickets, ticket{key: key})
		}
	})
	return tickets
}

// followMerges passes what a merge shares with the advisory to the commits that it brought in.
func (s *search) followMerges() {
	var merges []int32
	for c := range s.references.of {
		if s.isMerge(c) {
			merges = append(merges, c)
		}
	}
	slices.SortFunc(merges, s.byPosition)
	for _, merge := range merges {
		shared := s.references.of[merge].cites
		if shared == "" {
			shared = s.references.of[merge].ticket
		}
		if shared == "" {
			continue
		}
		for _, c := range s.equivalents.Brought(merge) {
			s.references.at(c).merged = shared
		}
	}
}

// followNotes reads the lines around the advisory's id in a commit, such as a
// changelog's, which often give the fix's ticket or hash.
func (s *search) followNotes(mention int32) {
	change, err := s.src.Change(mention)
	if err != nil {
		s.err = err
		return
	}
	texts := []string{change.Message}
	for _, f := range change.Files {
		texts = append(texts, f.Diff)
	}
	for _, text := range texts {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			named := false
			query.Citations(line, func(key string) { named = named || s.references.ids[key] })
			if !named {
				continue
			}
			if i > 0 && !startsItem(line) {
				line = lines[i-1] + " " + line
			}
			if i+1 < len(lines) && !startsItem(lines[i+1]) {
				line += " " + lines[i+1]
			}
			s.followNote(mention, line)
		}
	}
}

func startsItem(line string) bool {
	line = strings.TrimSpace(line[min(1, len(line)):])
	return line == "" || strings.ContainsAny(line[:1], "-*#")
}

func (s *search) followNote(mention int32, note string) {
	query.Citations(note, func(key string) {
		if sharers := s.citing[key]; !query.IsAdvisory(key) && len(sharers) <= maxSharers {
			for _, c := range sharers {
				if c != mention {
					s.references.at(c).noted = key
				}
			}
		}
	})
	for _, hash := range shortHash.FindAllString(note, maxNotedHashes) {
		if c, ok := s.log.Find(hash); ok && s.log.Live[c] {
			s.references.at(c).noted = hash
		}
	}
}

// namesAdvisory reports whether a message of a group gives the advisory's id.
func (s *search) namesAdvisory(members []equivalent.Member) bool {
	return slices.ContainsFunc(members, func(m equivalent.Member) bool {
		ref := s.references.of[m.Commit]
		return ref != nil && ref.cites != ""
	})
}

// isOther reports whether a cited key is surely another advisory's id.
func (r references) isOther(key string) bool {
	if r.ids[key] {
		return false
	}
	// A GHSA id may be this advisory's own, if it was given no alias.
	return strings.HasPrefix(key, "CVE-") || strings.HasPrefix(key, "GHSA-") && len(r.ids) > 1
}

// otherIDs counts the times that a commit names another advisory.
func (s *search) otherIDs(c int32) float64 {
	others := 0.0
	query.Citations(s.log.Commits[c].Message, func(key string) { others += bit(s.references.isOther(key)) })
	for _, id := range s.log.Commits[c].AddedIDs {
		others += bit(s.references.isOther(id))
	}
	return others
}

// ticketGap is how far the nearest number that a subject cites is after one that
// the advisory does. A pull request gets its number soon after the issue that it mends.
func (s *search) ticketGap(c int32) float64 {
	gap := math.NaN()
	for _, t := range s.references.tickets {
		own, ok := ticketNumber(t.key)
		if !ok {
			continue
		}
		query.Citations(subject(s.log.Commits[c].Message), func(key string) {
			cited, ok := ticketNumber(key)
			if ok && (math.IsNaN(gap) || math.Abs(cited-own) < math.Abs(gap)) {
				gap = cited - own
			}
		})
	}
	return gap
}

func ticketNumber(key string) (float64, bool) {
	digits, bare := strings.CutPrefix(key, "#")
	number, err := strconv.Atoi(digits)
	return float64(number), bare && err == nil
}

func (s *search) addReferences(t *table, c int32) {
	var ref reference
	if r := s.references.of[c]; r != nil {
		ref = *r
	}
	others := s.otherIDs(c)
	if ref.cites != "" || ref.adds != "" {
		others = -others
	}
	t.flag("reference.cites", ref.cites != "")
	t.flag("reference.adds", ref.adds != "")
	t.add("reference.other_ids", others)
	t.add("reference.ticket", bit(ref.ticket != "")/math.Sqrt(float64(max(ref.sharers, 1))))
	t.flag("reference.pull", ref.pull)
	t.flag("reference.merged", ref.merged != "")
	t.flag("reference.noted", ref.noted != "")
	beside := 0.0
	if ref.beside != "" {
		beside = 1 / float64(s.commitsApart(ref.neighbour, c))
	}
	t.add("reference.beside", beside)
	t.add("reference.ticket_gap", s.ticketGap(c))
	toMention := math.NaN()
	if len(s.references.mentions) > 0 {
		toMention = s.commitsFrom(s.references.mentions[0], c)
	}
	t.add("reference.commits_to_mention", toMention)
}
