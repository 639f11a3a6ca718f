package store

import "slices"

// byAgent reports whether the folder is as it is on record, and an agent wrote
// every version since it was last absent.
func (now state) byAgent() bool {
	for _, v := range slices.Backward(now.history.Versions) {
		if v.Digest == "" {
			break
		} else if v.Origin != OriginAgent {
			return false
		}
	}
	return now.history.last().Digest == now.digest
}
