package web

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/result"
)

// The terms in which the page and the API ask for lists.
type (
	// Query selects rows.
	Query = listing.Query
	// Page is a run of rows.
	Page = listing.Page
	// Row is a result in brief.
	Row = listing.Row
)

// parseQuery reads the parameters that the queue and the API's list share.
func parseQuery(values url.Values) (Query, error) {
	q := Query{
		Repository: values.Get("repository"), Search: searchTerms(values.Get("q")),
		Sort: strings.ToLower(values.Get("sort")), Cursor: values.Get(cursorParam),
	}
	var err error
	if q.Statuses, err = parseStatuses(values["status"]); err != nil {
		return Query{}, err
	}
	if q.Limit, err = parseLimit(values.Get("limit")); err != nil {
		return Query{}, err
	}
	if q.Since, q.Until, err = listing.ParsePeriod(values.Get("since"), values.Get("until")); err != nil {
		return Query{}, err
	}
	if q.About, err = versions.ParseQuestion(values.Get("package"), values.Get("version")); err != nil {
		return Query{}, invalid("%v", err)
	}
	if q.Judged, err = parseSwitch(values, "judged"); err != nil {
		return Query{}, err
	}
	if q.Open, err = parseSwitch(values, "open"); err != nil {
		return Query{}, err
	}
	return q, nil
}

// searchTerms puts its hash in place of each link to a commit.
func searchTerms(search string) string {
	words := strings.Fields(search)
	for i, word := range words {
		if link, err := parseCommit(word); err == nil {
			words[i] = link.Hash
		}
	}
	return strings.Join(words, " ")
}

func parseStatuses(lists []string) ([]result.Status, error) {
	known := append(result.Statuses(), listing.Waiting)
	var statuses []result.Status
	for name := range strings.FieldsFuncSeq(strings.Join(lists, ","), isSeparator) {
		status := result.Status(strings.ToLower(name))
		if !slices.Contains(known, status) {
			return nil, invalid("status is %.40q; use any of %v", name, known)
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func parseLimit(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > listing.MaxLimit {
		return 0, invalid("limit is %.40q; use a number from 1 to %d", text, listing.MaxLimit)
	}
	return limit, nil
}

func parseSwitch(values url.Values, name string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(values.Get(name), "false"))
	if err != nil {
		return false, invalid("%s is %.40q; use true or false", name, values.Get(name))
	}
	return on, nil
}
