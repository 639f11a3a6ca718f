version: "2"
linters:
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # Closing what was only read, and printing to a buffer or a terminal.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (io/fs.File).Close
        - (*os.File).Close
        - (*os.Root).Close
        - golang.org/x/sys/unix.Close
        - syscall.Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (*text/tabwriter.Writer).Flush
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages: [github.com/skills/skills/internal/testkit]
    staticcheck:
      dot-import-whitelist: [github.com/skills/skills/internal/testkit]
      checks: [all, -ST1005, -QF1001, -QF1008] # errors for a model are sentences
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
