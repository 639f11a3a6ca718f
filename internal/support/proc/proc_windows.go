package proc

import (
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group on Windows is a job object, which also holds all that its members start.
// The command starts suspended, so that it starts nothing before it has joined.

func runAsGroup(cmd *exec.Cmd) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return fmt.Errorf("make a job object: %w", err)
	}
	defer func() { _ = windows.CloseHandle(job) }()
	killGroup := func() error { return windows.TerminateJobObject(job, 1) }

	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED, CmdLine: shellLine(cmd.Args)}
	cmd.Cancel = killGroup
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := resumeIn(job, uint32(cmd.Process.Pid)); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it has not run
		return fmt.Errorf("start %s in a job object: %w", cmd.Path, err)
	}
	err = cmd.Wait()
	_ = killGroup() // usually none is left
	return err
}

// resumeIn puts a suspended process in the job, and lets it run.
func resumeIn(job windows.Handle, pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	id, err := firstThread(pid)
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, id)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(thread) }()
	_, err = windows.ResumeThread(thread)
	return err
}

// firstThread looks the thread up, since package os does not keep the handle that it was given.
func firstThread(pid uint32) (id uint32, err error) {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = windows.CloseHandle(threads) }()
	var entry windows.ThreadEntry32
	entry.Size = uint32(unsafe.Sizeof(entry))
	err = windows.Thread32First(threads, &entry)
	for err == nil && entry.OwnerProcessID != pid {
		err = windows.Thread32Next(threads, &entry)
	}
	return entry.ThreadID, err
}

// Shell returns the arguments that run a command line as the user would type it.
func Shell(line string) []string { return []string{"cmd", "/C", line} }

// shellLine returns the command line for the arguments of [Shell], and "" for any others.
// Package exec would write a quote as \", which cmd does not read. With /S, cmd
// takes off the outer quotes and leaves the rest as it is.
func shellLine(args []string) string {
	line := args[len(args)-1]
	if !slices.Equal(args, Shell(line)) {
		return ""
	}
	return `cmd /S /C "` + line + `"`
}
