package atomicfile

import (
	"os"
	"time"
)

// Windows does not replace or remove a file that is open, nor move a folder with one
// in it, and it opens no file in the instant of its replacement. Readers take no
// lock, and virus scanners open whatever is new. All of them let go soon, so a call
// that they hinder is tried again. Elsewhere each call is made once.

// patience is how long a call waits for others to let go.
const patience = 2 * time.Second

// WhenFree calls do, and again for a while if its error may mean that a file is in use.
func WhenFree(do func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := do()
		if !mayBeInUse(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// Rename is [os.Rename] under [WhenFree].
func Rename(from, to string) error {
	return WhenFree(func() error { return os.Rename(from, to) })
}

// Remove is [os.Remove] under [WhenFree].
func Remove(path string) error {
	return WhenFree(func() error { return os.Remove(path) })
}

// Open is [os.Open] under [WhenFree].
func Open(path string) (file *os.File, err error) {
	err = WhenFree(func() error {
		file, err = os.Open(path)
		return err
	})
	return file, err
}

// ReadFile is [os.ReadFile] under [WhenFree].
func ReadFile(path string) (data []byte, err error) {
	err = WhenFree(func() error {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}
