package header

import (
	"bytes"

	"github.com/skills/skills/internal/core/text"
)

// Head returns a copy of as much of a SKILL.md as discovery reads, for a source
// to store. That is its header, if the header is regular and has a description.
// Otherwise it is the start of the file, at most 64 KiB.
func Head(skillFile []byte) []byte {
	fenced := throughFence(skillFile)
	if _, isEnough := ParseStart(text.Borrow(fenced)); isEnough {
		return bytes.Clone(fenced)
	}
	_, needed, _ := new(Reader).Read(bytes.NewReader(skillFile), int64(len(skillFile))) // memory cannot fail
	return bytes.Clone(skillFile[:needed])
}

// throughFence returns the header that a file starts with, if that is between two lines of "---".
func throughFence(skillFile []byte) []byte {
	const fence, byteOrderMark = "---", "\ufeff"
	end := 0
	for line := range bytes.Lines(skillFile) {
		isFirst := end == 0
		end += len(line)
		if end >= Limit {
			return nil
		}
		if isFirst {
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		isFence := string(bytes.TrimRight(line, " \t\r\n")) == fence
		if isFirst && !isFence {
			return nil
		}
		if !isFirst && isFence {
			return skillFile[:end]
		}
	}
	return nil
}
