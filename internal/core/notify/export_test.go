package notify

import "testing"

// SetBudget makes watches cost descriptors, as they do with kqueue.
func SetBudget(t *testing.T, n int) {
	old := descriptorBudget
	descriptorBudget = func() int { return n }
	t.Cleanup(func() { descriptorBudget = old })
}

// SetWatchLimit stands in for the system's limit.
func SetWatchLimit(t *testing.T, n int) {
	old := watchLimit
	watchLimit = func() int { return n }
	t.Cleanup(func() { watchLimit = old })
}
