package result

// Basis says on whose word a repository was chosen.
type Basis string

// The bases.
const (
	ByCurator  Basis = "curator"  // a curator named it, for the advisory or its product
	ByOperator Basis = "operator" // the caller named it, or the operator's file of products does
	ByAdvisory Basis = "advisory" // the advisory states it or links to it
	ByCatalog  Basis = "catalog"  // other advisories of the same product led to it
	ByLookup   Basis = "lookup"   // the package look-up service gave it
)

// RunnerUp is a repository that was considered for an advisory, and not chosen.
type RunnerUp struct {
	URL string `json:"url"`
	// Confidence estimates the chance that it is the right one after all.
	Confidence float64 `json:"confidence"`
	Reason     string  `json:"reason"`
}

// The scopes of a curator's choice of repository.
const (
	ScopeAdvisory = "advisory" // this advisory alone
	ScopeProduct  = "product"  // every advisory of the same product
)
