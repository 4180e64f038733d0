package stdio

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processGroup is a job object that holds a child and its descendants, and ends
// them when its handle is closed, even by our own exit.
type processGroup struct {
	job  windows.Handle
	once sync.Once
}

func startGroup(cmd *exec.Cmd) (*processGroup, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	g := &processGroup{job: job}
	if err := g.start(cmd); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *processGroup) start(cmd *exec.Cmd) error {
	// Pinned, since the call takes its address as a number.
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	var pinned runtime.Pinner
	pinned.Pin(limits)
	defer pinned.Unpin()
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits))); err != nil {
		return fmt.Errorf("setting up a job object: %w", err)
	}
	// Suspended, so that it can start nothing before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}
	if err := quoteForBatchFile(cmd); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var err error
	handleErr := cmd.Process.WithHandle(func(process uintptr) {
		err = windows.AssignProcessToJobObject(g.job, windows.Handle(process))
	})
	if err = errors.Join(handleErr, err); err == nil {
		err = resumeProcess(uint32(cmd.Process.Pid))
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return fmt.Errorf("putting the process in a job object: %w", err)
	}
	return nil
}

// quoteForBatchFile runs a .cmd or .bat file, such as npx, with a command line of
// our own. Windows gives such a file to cmd.exe, for which os/exec does not quote.
func quoteForBatchFile(cmd *exec.Cmd) error {
	if cmd.Err != nil {
		return cmd.Err
	}
	// A path is relative to Dir, and may still lack its extension.
	path := cmd.Path
	if filepath.VolumeName(path) == "" && strings.IndexAny(path, `\/`) != 0 {
		path = filepath.Join(cmd.Dir, path)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = exec.LookPath(path)
	}
	if err != nil || !isBatchFile(path) {
		return err
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.SysProcAttr.CmdLine, err = batchCommandLine(path, cmd.Args[1:])
	return err
}

// resumeProcess finds a process's threads by search, since os/exec keeps no
// handle to the first.
func resumeProcess(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(snapshot)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(snapshot, &entry); err == nil; err = windows.Thread32Next(snapshot, &entry) {
		if entry.OwnerProcessID != pid {
			continue
		}
		thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		if err != nil {
			return err
		}
		_, err = windows.ResumeThread(thread)
		if err = errors.Join(err, windows.CloseHandle(thread)); err != nil {
			return err
		}
	}
	if errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		return nil
	}
	return err
}

// terminate kills, since Windows has no signal that asks.
func (g *processGroup) terminate()          { g.kill() }
func (g *processGroup) sweep(time.Duration) { g.kill() }

func (g *processGroup) kill() {
	g.once.Do(func() {
		_ = windows.TerminateJobObject(g.job, 1)
		_ = windows.CloseHandle(g.job)
	})
}
