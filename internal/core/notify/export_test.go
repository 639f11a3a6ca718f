package notify

import "testing"

// SetBudget makes watches cost descriptors, as they do with kqueue.
func SetBudget(t *testing.T, n int) {
	old := descriptorBudget
	descriptorBudget = func() int { return n }
	t.Cleanup(func() { descriptorBudget = old })
}
