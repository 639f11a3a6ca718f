//go:build unix

package postgres

import (
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// chooseOwner gives the server to nobody if the test runs as root, which PostgreSQL refuses.
func (s *Server) chooseOwner() {
	if os.Geteuid() != 0 {
		return
	}
	nobody, err := user.Lookup("nobody")
	s.must(err)
	uid, err := strconv.Atoi(nobody.Uid)
	s.must(err)
	gid, err := strconv.Atoi(nobody.Gid)
	s.must(err)
	s.must(os.Chown(s.dir, uid, gid))
	s.owner = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
}
