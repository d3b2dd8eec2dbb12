package confine

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// This architecture has only the newer forms of these calls.
var oldForks, oldMetadata []uint32
