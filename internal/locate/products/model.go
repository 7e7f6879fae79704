package products

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	units = 16
	// unitSize is a unit's weights: one for each feature, its bias, and its weight in the score.
	unitSize  = featureCount + 2
	unitBias  = featureCount
	unitScore = featureCount + 1
)

// Model is several networks, fitted from different starts. Their mean is steadier than any one.
type Model [3]network

// chances returns each candidate's chance.
func (m *Model) chances(candidates []Features) []float64 {
	mean := make([]float64, len(candidates))
	for i := range m {
		chances, _ := m[i].chances(candidates)
		for c, chance := range chances {
			mean[c] += chance / float64(len(m))
		}
	}
	return mean
}

// network scores a candidate with one layer of rectified units. A softmax over an
// advisory's candidates and "none of them", whose score is 0, gives their chances.
type network [units*unitSize + 1]float32

func (m *network) unit(i int) []float32 { return m[i*unitSize : (i+1)*unitSize] }

func (m *network) bias() *float32 { return &m[len(m)-1] }

type activations [units]float32

func (m *network) score(x *Features, active *activations) float64 {
	score := *m.bias()
	for i := range active {
		unit := m.unit(i)
		sum := unit[unitBias]
		for j, value := range x {
			sum += unit[j] * value
		}
		active[i] = max(sum, 0)
		score += active[i] * unit[unitScore]
	}
	return float64(score)
}

// chances returns each candidate's chance, and what its units gave.
func (m *network) chances(candidates []Features) ([]float64, []activations) {
	const maxScore = 50 // keeps the sum finite
	chances := make([]float64, len(candidates))
	active := make([]activations, len(candidates))
	total := 1.0
	for i := range candidates {
		chances[i] = math.Exp(min(m.score(&candidates[i], &active[i]), maxScore))
		total += chances[i]
	}
	for i := range chances {
		chances[i] /= total
	}
	return chances, active
}

// Example is an advisory's candidates in a catalog that was learned without it.
type Example struct {
	Candidates []Features
	// Right is the place of the right candidate, or -1 if none is.
	Right  int
	Weight float64
}

// How the model is fitted.
const (
	epochs       = 14
	batchSize    = 16
	learningRate = 0.01
	weightDecay  = 3e-4
)

// Fit fits a model by stochastic gradient descent. The same examples give the same model.
func Fit(examples []Example) (m Model) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range m {
		m[i] = fitNetwork(examples, random)
	}
	return m
}

func fitNetwork(examples []Example, random *rand.Rand) network {
	var m network
	for i := range m {
		m[i] = float32(random.NormFloat64() / math.Sqrt(float64(featureCount)))
	}
	var steps adam
	for epoch := range epochs {
		rate := learningRate * float64(epochs-epoch) / epochs
		for batch := range slices.Chunk(random.Perm(len(examples)), batchSize) {
			var gradient network
			for _, i := range batch {
				m.addGradient(&gradient, examples[i])
			}
			steps.take(&m, &gradient, rate)
		}
	}
	return m
}

// addGradient adds the gradient of an example's log loss.
func (m *network) addGradient(gradient *network, e Example) {
	chances, active := m.chances(e.Candidates)
	for c, miss := range chances {
		if c == e.Right {
			miss--
		}
		slope := float32(miss * e.Weight / batchSize)
		*gradient.bias() += slope
		for i, activation := range active[c] {
			if activation == 0 {
				continue
			}
			into := gradient.unit(i)
			into[unitScore] += slope * activation
			inner := slope * m.unit(i)[unitScore]
			into[unitBias] += inner
			for j, value := range &e.Candidates[c] {
				into[j] += inner * value
			}
		}
	}
}

// adam is the optimiser of that name: running means of each weight's gradient and its square.
type adam struct {
	mean, square [len(network{})]float64
}

func (a *adam) take(m, gradient *network, rate float64) {
	const meanDecay, squareDecay, epsilon = 0.9, 0.99, 1e-6
	for i := range m {
		g := float64(gradient[i] + weightDecay*m[i])
		a.mean[i] = meanDecay*a.mean[i] + (1-meanDecay)*g
		a.square[i] = squareDecay*a.square[i] + (1-squareDecay)*g*g
		m[i] -= float32(rate * a.mean[i] / (math.Sqrt(a.square[i]) + epsilon))
	}
}
