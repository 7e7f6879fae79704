package web

import "github.com/patchtrace/patchtrace/internal/state/listing"

// The terms in which the page and the API ask for lists.
type (
	Query = listing.Query
	Page  = listing.Page
	Row   = listing.Row
)
