package script

import (
	"os"
	"strconv"
)

// A commandLine is bubblewrap's options, with the open files that they name by number.
type commandLine struct {
	args  []string
	files []*os.File
	env   []string

	bindsOpenFiles bool // this bubblewrap has --bind-fd
}

func (c *commandLine) add(args ...string) { c.args = append(c.args, args...) }

// pass takes f over, and returns the number that bubblewrap knows it by.
func (c *commandLine) pass(f *os.File) string {
	c.files = append(c.files, f)
	const standardError = 2 // the extra files follow it
	return strconv.Itoa(standardError + len(c.files))
}

// bind adds a mount of a host's path. Where it can, it hands bubblewrap the open
// file: another script in the same folder could turn the path into a link that leads out.
func (c *commandLine) bind(option string, m mount) error {
	if !c.bindsOpenFiles {
		c.add(option, m.host, m.at)
		return nil
	}
	f, err := openPlace(m.host)
	if err != nil {
		return err
	}
	c.add(option+"-fd", c.pass(f), m.at)
	return nil
}

// addFile puts a read-only file with the given content at path.
func (c *commandLine) addFile(path, content string) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	go func() {
		defer w.Close()
		_, _ = w.WriteString(content) // fails only if bubblewrap has given up
	}()
	c.add("--ro-bind-data", c.pass(r), path)
	return nil
}

func (c *commandLine) close() {
	for _, f := range c.files {
		f.Close()
	}
}
