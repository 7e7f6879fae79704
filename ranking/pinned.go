package ranking

// Pinned returns the candidates that [Models.Rank] would put first, with no evidence. It searches nothing.
func (h *History) Pinned(req Request) []Candidate {
	var candidates []Candidate
	taken := h.withEquivalents(req.Excluded)
	for _, c := range req.Pinned {
		if taken[c] {
			continue
		}
		members := ledBy(h.equivalents.Group(c), c)
		for _, member := range members {
			taken[member.Commit] = true
		}
		candidates = append(candidates, Candidate{Members: members, Confidence: 1})
	}
	return candidates
}
