package result

// Opinion is what a language model said of an uncertain result's leading
// candidates. It is the model's word, and no evidence.
type Opinion struct {
	Model string `json:"model"`
	// Commit is the candidate that it picked, or empty if it picked none.
	Commit string `json:"commit,omitempty"`
	// Rank is the place, from 1, that the ranker had given that candidate.
	Rank int `json:"rank,omitempty"`
	// Reason is in the model's own words, which the advisory or a commit may have steered.
	Reason string `json:"reason,omitempty"`
	// Calibrated is true if the model was measured on known cases, and so may move a confidence.
	Calibrated bool `json:"calibrated,omitempty"`
}
