package main

import (
	"time"

	"github.com/spf13/cobra"
)

// showProgress returns a function for store.Options.Progress.
func showProgress(cmd *cobra.Command) func(source string, bytes int64) {
	var last time.Time
	return func(source string, bytes int64) {
		if time.Since(last) >= time.Second {
			say(cmd, "fetching %s: %.1f MB", source, float64(bytes)/1e6)
			last = time.Now()
		}
	}
}
