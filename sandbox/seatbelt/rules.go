package seatbelt

// everyWorker is what a Go program needs to start.
const everyWorker = `(version 1)
(deny default)

; The default does not cover these.
(deny process-info* iokit-get-properties nvram* file-link file-clone)
(deny mach-lookup (xpc-service-name-prefix ""))

; A path cannot be followed without the metadata of each folder and link on the way.
(allow file-read-metadata file-test-existence)

; The loader and the system's libraries.
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/null"))
(allow file-read* file-map-executable
  (subpath "/usr/lib")
  (subpath "/System/Library/Frameworks")
  (subpath "/System/Library/PrivateFrameworks")
  (subpath "/System/Cryptexes/OS")
  (subpath "/System/Volumes/Preboot/Cryptexes/OS"))
(allow system-mac-syscall (mac-policy-name "vnguard"))
(allow system-mac-syscall (require-all (mac-policy-name "Sandbox") (mac-syscall-number 67)))

; By name, since another process's environment is a sysctl too.
(allow sysctl-read
  (sysctl-name-prefix "hw.")
  (sysctl-name "kern.argmax")
  (sysctl-name "kern.maxfilesperproc")
  (sysctl-name "kern.osproductversion")
  (sysctl-name "kern.osrelease")
  (sysctl-name "kern.ostype")
  (sysctl-name "kern.osvariant_status")
  (sysctl-name "kern.osversion")
  (sysctl-name "kern.secure_kernel")
  (sysctl-name "kern.usrstack64")
  (sysctl-name "kern.version")
  (sysctl-name "sysctl.proc_cputype"))
(allow process-info* signal (target self))
`

// withPrograms is what Grant.Exec brings. The grant says which programs there are.
const withPrograms = `
; Commands.
(allow process-fork)
(allow process-info* signal (target same-sandbox))
(allow system-socket (socket-domain AF_UNIX))
(allow ipc-posix-sem)
(allow sysctl-read
  (sysctl-name "kern.hostname")
  (sysctl-name "kern.maxproc")
  (sysctl-name "machdep.cpu.brand_string")
  (sysctl-name "vm.loadavg")
  (sysctl-name-prefix "kern.proc."))

; The names of users and groups, and of the system's temp folder. No service that opens, fetches or keeps secrets.
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper"))

; The harmless devices, and only those terminals that were made in here.
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl
  (literal "/dev/ptmx")
  (literal "/dev/tty")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
`

// closing has what no grant gives.
const closing = `
; A folder's clone would have its hidden files under new paths.
(deny file-clone (vnode-type DIRECTORY))
(deny file-write-setugid)
; F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for reading.
(deny system-fcntl (fcntl-command 80 110))
`

// records has how the names begin that hold history and no command. With that git's locks and drafts are covered too.
// It leaves out the config, the hooks, commondir, and the lists of a rebase, which can name a program.
var records = []string{
	"objects", "refs", "reftable", "packed-refs", "logs", "shallow", "index", "next-index-", "sharedindex", "lfs", "rr-cache", "gc.",
	"HEAD", "ORIG_HEAD", "FETCH_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "AUTO_MERGE", "MERGE_", "SQUASH_MSG", "COMMIT_EDITMSG", "TAG_EDITMSG", "BISECT_",
}
