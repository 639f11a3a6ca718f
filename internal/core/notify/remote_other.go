//go:build !linux && !darwin

package notify

// Remote reports false: this system does not tell, and the safety poll covers it.
func Remote(string) bool { return false }
