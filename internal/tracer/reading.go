package tracer

import "github.com/patchtrace/patchtrace/internal/code/origin"

// reading says how far a view's answers go into the code.
type reading struct {
	shallow      bool
	observeStart func(origin.Signs)
}

// Shallow returns a view whose answers leave out the backports that only the
// code shows, and the affected releases. It is for measuring the ranking alone.
func (v *View) Shallow() *View {
	shallow := *v
	shallow.shallow = true
	return &shallow
}

// Observing returns a view that tells observe how each flaw's start was traced. It is for training.
func (v *View) Observing(observe func(origin.Signs)) *View {
	observed := *v
	observed.observeStart = observe
	return &observed
}
